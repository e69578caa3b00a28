// Temporal is the oracle here: it shares the zone database with the product, but none of the arithmetic.
import fc from 'fast-check';
import { Temporal } from 'temporal-polyfill';
import { expect, test } from 'vitest';
import { parseCalendar } from './calendar.ts';
import { parseSpans } from './spans.ts';
import { wallClock } from './wall-clock.ts';

const STEP = 15 * 60_000;
const STEPS_A_DAY = 96;
const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

/** Ten days around a change of the clocks, with the wall clock of the zone and of UTC at every step. */
const scenes = [
  ['Europe/Berlin', '2026-03-29'],
  ['Europe/Berlin', '2026-10-25'],
  ['America/Santiago', '2026-09-06'], // skips midnight
  ['America/Santiago', '2026-04-05'], // repeats the hour before midnight
  ['America/Havana', '2026-11-01'], // repeats the hour after it
  ['Australia/Lord_Howe', '2026-04-05'], // by half an hour
  ['Pacific/Chatham', '2026-09-27'], // at 02:45
  ['Antarctica/Troll', '2026-10-25'], // by two hours
  ['Pacific/Apia', '2011-12-30'], // skips a day
].map(([zone, date]) => {
  const steps = Array.from({ length: 10 * STEPS_A_DAY }, (_, index) => {
    const at = Date.parse(date) + (index - 5 * STEPS_A_DAY) * STEP;
    const shown = (name) => {
      const { year, month, day, dayOfWeek, hour, minute } = new Temporal.ZonedDateTime(BigInt(at) * 1_000_000n, name);
      return { year, month, day, weekday: dayOfWeek, hour, minute };
    };
    return { at, [zone]: shown(zone), UTC: shown('UTC') };
  });
  return { zone, steps, toString: () => `${zone} ${date}` };
});

function expectAgreement(timeline, steps, isInside, order) {
  const states = steps.map(isInside);
  const changes = steps.filter((_, index) => index > 0 && states[index] !== states[index - 1]).map(({ at }) => at);
  const [first, last] = [steps[0].at, steps.at(-1).at];
  // Any order of asking must give the same answers, whatever the timeline has remembered.
  const wrong = steps.filter((_, turn) => {
    const index = (turn * 7 + order) % (steps.length - 1);
    const at = steps[index].at + (turn % 2) * (STEP - 1);
    const [next, previous] = [timeline.nextChange(at) ?? Infinity, timeline.previousChange(at) ?? -Infinity];
    return (
      timeline.contains(at) !== states[index] ||
      (next > last ? undefined : next) !== changes.find((change) => change > at) ||
      (previous <= first ? undefined : previous) !== changes.findLast((change) => change <= at)
    );
  });
  expect(wrong.length).toBe(0);
}

test('the wall clock agrees with Temporal', () => {
  for (const { zone, steps } of scenes) {
    expect(steps.map(({ at }) => wallClock(at, zone))).toEqual(steps.map((step) => step[zone]));
  }
});

test('the changes of any spans agree with stepping through time', () => {
  const day = fc.oneof(fc.nat(6), fc.constant(6));
  const time = fc.oneof(fc.nat(STEPS_A_DAY), fc.nat(16), fc.integer({ min: 90, max: STEPS_A_DAY }));
  const shape = fc.constantFrom('daily', 'daily', 'unbroken', 'dated');
  const spans = fc.array(fc.record({ shape, a: day, b: day, from: time, to: time, utc: fc.boolean() }), {
    minLength: 1,
    maxLength: 4,
  });
  const clock = (step) =>
    new Date(step * STEP)
      .toISOString()
      .slice(11, 16)
      .replace('00:00', step ? '24:00' : '00:00');
  const within = (value, from, to) => (from <= to ? from <= value && value < to : value >= from || value < to);

  fc.assert(
    fc.property(fc.constantFrom(...scenes), spans, fc.nat(), ({ zone: local, steps }, list, order) => {
      const models = list.map(({ shape, a, b, from, to, utc }) => {
        const zone = utc ? 'UTC' : local;
        const [start, end] = [a * STEPS_A_DAY + from, b * STEPS_A_DAY + to];
        const timeOf = (step) => step[zone].hour * 4 + step[zone].minute / 15;
        if (shape === 'dated') {
          const text = [start, end].map((index) => new Date(steps[index].at).toISOString()).join('-');
          return { text, has: ({ at }) => steps[start].at <= at && at < steps[end].at };
        }
        if (shape === 'daily') {
          const text = `${DAYS[a]}-${DAYS[b]} ${clock(from)}-${clock(to)} ${zone}`;
          return { text, has: (step) => within(step[zone].weekday - 1, a, b + 0.5) && within(timeOf(step), from, to) };
        }
        const text = `${DAYS[a]} ${clock(from)}-${DAYS[b]} ${clock(to)} ${zone}`;
        const wholeWeek = to === STEPS_A_DAY && from === 0 && (b + 1) % 7 === a;
        const position = (step) => (step[zone].weekday - 1) * STEPS_A_DAY + timeOf(step);
        return { text, has: (step) => wholeWeek || within(position(step), start % 672, end % 672) };
      });
      const { value } = parseSpans(models.map(({ text }) => text).join(), { overnight: 'both-ends' });
      expectAgreement(value, steps, (step) => models.some(({ has }) => has(step)), order);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('the changes of any calendar agree with stepping through time', () => {
  const ranges = fc.array(fc.tuple(fc.nat(9), fc.nat(5), fc.boolean()), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.constantFrom(...scenes), ranges, fc.nat(), ({ zone, steps }, list, order) => {
      const dateAt = (days) => new Date(steps[0].at + days * STEPS_A_DAY * STEP).toISOString().slice(0, 10);
      const dates = list.map(([start, length, yearly]) =>
        [start, start + length].map((days) => dateAt(days).slice(yearly ? 5 : 0)).join('..'),
      );
      const isHoliday = ({ [zone]: { year, month, day } }) => {
        const days = (Date.UTC(year, month - 1, day) - steps[0].at) / (STEPS_A_DAY * STEP);
        return list.some(([start, length]) => start <= days && days <= start + length);
      };
      expectAgreement(parseCalendar(zone, dates).value, steps, isHoliday, order);
    }),
    { seed: 1, numRuns: 150 },
  );
});
