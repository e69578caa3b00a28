// Recurrence rules of RFC 5545, for whole days. The iterator of ical.js is not used: it never returns from a rule
// that matches no day, and it moves 29 February to 1 March. Here each day is tested against the rule instead.
import { DAY, daysInMonth, midnightOf, type WallTime, WEEK, weekStart } from './dates.ts';
import type { Range } from './stretches.ts';

/** Positions count from 1, or from -1 at the end. An empty list sets no condition. Monday is weekday 0. */
export interface Rule {
  readonly frequency: 'DAILY' | 'WEEKLY' | 'MONTHLY' | 'YEARLY';
  readonly interval: number;
  readonly count: number;
  readonly lastDay: WallTime;
  readonly firstWeekday: number;
  readonly months: readonly number[];
  readonly weeks: readonly number[];
  readonly yearDays: readonly number[];
  readonly monthDays: readonly number[];
  readonly weekdays: readonly { readonly weekday: number; readonly position?: number }[];
  readonly positions: readonly number[];
}

/** Told of work before it is done; it throws to stop a file that asks for too much. */
export type Spend = (steps: number) => void;

const MONTHS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
/** Charging for results too keeps their memory within the same limit as the search. */
const STEPS_PER_REPEAT = 10;

/** The days in `window` after `first` on which an event repeats. `first` itself is one of `rule.count`. */
export function repeatsOf(given: Rule, first: WallTime, window: Range, spend: Spend): WallTime[] {
  const rule = withDefaults(given, first);
  const end = Math.min(window.until, rule.lastDay + DAY);
  const conditions = [rule.months, rule.weeks, rule.yearDays, rule.monthDays, rule.weekdays, rule.positions];
  const stepsPerDay = 1 + Math.floor(conditions.reduce((sum, list) => sum + list.length, 0) / 16);
  const origin = periodNumber(rule, first);
  // Only a count makes the repeats before the window matter.
  const skipped = rule.count === Infinity ? Math.max(0, periodNumber(rule, window.from) - origin) : 0;
  const repeats: WallTime[] = [];
  let left = rule.count - 1;
  const lastPeriod = periodNumber(rule, end);
  for (let n = origin + skipped - (skipped % rule.interval); n <= lastPeriod && left > 0; n += rule.interval) {
    const days: WallTime[] = [];
    for (const { from, until } of partsOfPeriod(rule, n)) {
      spend(((until - from) / DAY) * stepsPerDay);
      for (let day = from; day < until; day += DAY) if (matches(rule, day)) days.push(day);
    }
    for (const [index, day] of days.entries()) {
      if (!allows(rule.positions, index, days.length) || day <= first || day >= end) continue;
      if (left-- > 0 && day >= window.from) repeats.push(day);
    }
  }
  spend(repeats.length * STEPS_PER_REPEAT);
  return repeats;
}

function weekdayOf(day: WallTime): number {
  return (day - weekStart(day)) / DAY;
}

/** What a rule does not say about the day comes from the event's first day. */
function withDefaults(rule: Rule, first: WallTime): Rule {
  const namesDays = rule.yearDays.length + rule.monthDays.length + rule.weekdays.length > 0;
  if (namesDays || rule.frequency === 'DAILY') return rule;
  if (rule.frequency === 'WEEKLY' || rule.weeks.length > 0)
    return { ...rule, weekdays: [{ weekday: weekdayOf(first) }] };
  const date = new Date(first);
  const months = rule.frequency === 'YEARLY' && rule.months.length === 0 ? [date.getUTCMonth() + 1] : rule.months;
  return { ...rule, months, monthDays: [date.getUTCDate()] };
}

function startOfWeek(rule: Rule, day: WallTime): WallTime {
  return weekStart(day - rule.firstWeekday * DAY) + rule.firstWeekday * DAY;
}

function periodNumber(rule: Rule, time: WallTime): number {
  const date = new Date(time);
  switch (rule.frequency) {
    case 'DAILY':
      return Math.floor(time / DAY);
    case 'WEEKLY':
      return Math.floor((time - startOfWeek(rule, 0)) / WEEK);
    case 'MONTHLY':
      return date.getUTCFullYear() * 12 + date.getUTCMonth();
    case 'YEARLY':
      return date.getUTCFullYear();
  }
}

/** The days of a period that are worth testing, in order. */
function partsOfPeriod(rule: Rule, number: number): Range[] {
  const month = (year: number, n: number): Range => ({
    from: midnightOf(year, n, 1),
    until: midnightOf(year, n + 1, 1),
  });
  switch (rule.frequency) {
    case 'DAILY':
      return [{ from: number * DAY, until: (number + 1) * DAY }];
    case 'WEEKLY': {
      const from = startOfWeek(rule, number * WEEK);
      return [{ from, until: from + WEEK }];
    }
    case 'MONTHLY':
      return [month(0, number + 1)];
    case 'YEARLY':
      return MONTHS.filter((n) => allows(rule.months, n - 1, 12)).map((n) => month(number, n));
  }
}

/** Whether `positions` is empty or names the item at `index` of `length` items. */
function allows(positions: readonly number[], index: number, length: number): boolean {
  return positions.length === 0 || positions.includes(index + 1) || positions.includes(index - length);
}

function placeInYear(day: WallTime): [index: number, length: number] {
  const year = new Date(day).getUTCFullYear();
  const start = midnightOf(year, 1, 1);
  return [(day - start) / DAY, (midnightOf(year + 1, 1, 1) - start) / DAY];
}

/** The place of a day among those with the same weekday. */
function placeAmongWeeks([index, length]: [number, number]): [index: number, length: number] {
  const before = Math.floor(index / 7);
  return [before, before + Math.ceil((length - index) / 7)];
}

function matches(rule: Rule, day: WallTime): boolean {
  const date = new Date(day);
  const month = date.getUTCMonth() + 1;
  if (!allows(rule.months, month - 1, 12)) return false;
  const inMonth: [number, number] = [date.getUTCDate() - 1, daysInMonth(date.getUTCFullYear(), month)];
  if (!allows(rule.monthDays, ...inMonth)) return false;
  if (rule.yearDays.length > 0 && !allows(rule.yearDays, ...placeInYear(day))) return false;
  // A week belongs to the year that holds its fourth day.
  const fourthDay = startOfWeek(rule, day) + 3 * DAY;
  if (rule.weeks.length > 0 && !allows(rule.weeks, ...placeAmongWeeks(placeInYear(fourthDay)))) return false;
  if (rule.weekdays.length === 0) return true;
  const countsInYear = rule.frequency === 'YEARLY' && rule.months.length === 0;
  const today = weekdayOf(day);
  return rule.weekdays.some(
    ({ weekday, position }) =>
      weekday === today &&
      (!position || allows([position], ...placeAmongWeeks(countsInYear ? placeInYear(day) : inMonth))),
  );
}
