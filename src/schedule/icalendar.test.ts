import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCalendar } from './calendar.ts';
import { datesFromICalendar, ICALENDAR_LIMITS } from './icalendar.ts';

const WINDOW = { from: Date.parse('2026-01-01T12:00Z'), until: Date.parse('2028-12-31T12:00Z') };

/** Each event is its lines, separated by ` | `. */
const file = (...events) =>
  ['BEGIN:VCALENDAR', 'VERSION:2.0']
    .concat(events.flatMap((event) => ['BEGIN:VEVENT', ...event.split(' | '), 'END:VEVENT']))
    .concat('END:VCALENDAR', '')
    .join('\r\n');
const read = (text, zone = 'Europe/Berlin') => datesFromICalendar(text, zone, WINDOW);
const clean = (dates) => ({ ok: true, value: dates ? dates.split(' ') : [], warnings: [] });
const on = (date) => `DTSTART;VALUE=DATE:${date}`;

describe('an event covers whole days', () => {
  test.each([
    ['with no end', on(20261224), '2026-12-24'],
    ['up to its end, which is left out', `${on(20261224)} | DTEND;VALUE=DATE:20270102`, '2026-12-24..2027-01-01'],
    ['when it ends on its first day', `${on(20261224)} | DTEND;VALUE=DATE:20261224`, '2026-12-24'],
    ['for a duration', `${on(20261224)} | DURATION:P1W`, '2026-12-24..2026-12-30'],
    ['without VALUE=DATE', 'DTSTART:20261224 | DTEND:20261226', '2026-12-24..2026-12-25'],
    ['from midnight to 23:59', 'DTSTART:20261224T000000 | DTEND:20261224T235900', '2026-12-24'],
    ['from local midnights given in UTC', 'DTSTART:20260328T230000Z | DTEND:20260329T220000Z', '2026-03-29'],
    [
      'from midnight to midnight in a Windows zone',
      'DTSTART;TZID="W. Europe Standard Time":20261224T000000 | DTEND;TZID="W. Europe Standard Time":20261225T000000',
      '2026-12-24',
    ],
    [
      'from midnight to midnight in another zone',
      'DTSTART;TZID=Asia/Tokyo:20261224T000000 | DTEND;TZID=Asia/Tokyo:20261225T000000',
      '2026-12-24',
    ],
    ['but not days it only touches', 'DTSTART:20261223T120000Z | DTEND:20261227T070000Z', '2026-12-24..2026-12-26'],
    ['unless cancelled', `${on(20261224)} | STATUS:CANCELLED`, ''],
  ])('%s', (_name, event, dates) => expect(read(file(event))).toEqual(clean(dates)));

  test('meetings and observances are skipped with a warning', () => {
    const meeting = 'SUMMARY:Stand-up | DTSTART:20260302T080000Z | DTEND:20260302T081500Z | RRULE:FREQ=SECONDLY';
    const observance = `SUMMARY:Halloween | ${on(20261031)} | DESCRIPTION:Observance\\nTo hide these`;
    expect(read(file(meeting, meeting, observance))).toEqual({
      ok: true,
      value: [],
      warnings: [expect.stringContaining('"Stand-up" and 1 more'), expect.stringContaining('"Halloween"')],
    });
  });

  test('only the window is given, but a file that has run out still shows its last day', () => {
    expect(read(file(on(20241225), on(20261225), on(20301225)))).toEqual(clean('2026-12-25'));
    expect(read(file(on(20241225), on(20231225)))).toEqual(clean('2024-12-25'));
  });
});

describe('an event repeats', () => {
  test.each([
    [16041225, 'FREQ=YEARLY', '2026-12-25 2027-12-25 2028-12-25'],
    [20240229, 'FREQ=YEARLY', '2028-02-29'],
    [20210501, 'FREQ=YEARLY;INTERVAL=2', '2027-05-01'],
    [20240501, 'FREQ=YEARLY;COUNT=3;', '2026-05-01'],
    [20201126, 'FREQ=YEARLY;BYMONTH=11;BYDAY=4TH', '2026-11-26 2027-11-25 2028-11-23'],
    [20200525, 'FREQ=YEARLY;BYDAY=MO;BYMONTH=5;BYSETPOS=-1', '2026-05-25 2027-05-31 2028-05-29'],
    [20250620, 'FREQ=YEARLY;BYMONTH=6;BYDAY=FR;BYMONTHDAY=19,20,21,22,23,24,25', '2026-06-19 2027-06-25 2028-06-23'],
    [20250913, 'FREQ=YEARLY;BYYEARDAY=256', '2026-09-13 2027-09-13 2028-09-12'],
    [20250106, 'FREQ=YEARLY;BYDAY=1MO', '2026-01-05 2027-01-04 2028-01-03'],
    [20250714, 'FREQ=YEARLY;BYWEEKNO=29', '2026-07-13 2027-07-19 2028-07-17'],
    [20260131, 'FREQ=MONTHLY;COUNT=3', '2026-01-31 2026-03-31 2026-05-31'],
    [20260131, 'FREQ=MONTHLY;BYMONTHDAY=-1;COUNT=2', '2026-01-31 2026-02-28'],
    [20260130, 'FREQ=MONTHLY;BYDAY=-1FR;UNTIL=20260327', '2026-01-30 2026-02-27 2026-03-27'],
    [20251219, 'FREQ=WEEKLY;INTERVAL=2;UNTIL=20260129', '2026-01-02 2026-01-16'],
    [20260804, 'FREQ=WEEKLY;INTERVAL=2;COUNT=3;BYDAY=TU,SU;WKST=MO', '2026-08-04 2026-08-09 2026-08-18'],
    [20260804, 'FREQ=WEEKLY;INTERVAL=2;COUNT=3;BYDAY=TU,SU;WKST=SU', '2026-08-04 2026-08-16 2026-08-18'],
    [20261228, 'FREQ=DAILY;COUNT=4', '2026-12-28..2026-12-31'],
    [20260105, 'FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30', '2026-01-05'],
    [20260105, 'FREQ=YEARLY;INTERVAL=999999999999', '2026-01-05'],
    [20261225, 'FREQ=YEARLY;UNTIL=20271224T230000Z', '2026-12-25 2027-12-25'],
    [20261225, 'FREQ=YEARLY;UNTIL=20271224T235959Z', '2026-12-25'],
  ])('from %s by %s', (start, rule, dates) => expect(read(file(`${on(start)} | RRULE:${rule}`))).toEqual(clean(dates)));

  test('up to an UNTIL at midnight UTC, also west of Greenwich', () => {
    const event = `${on(20261225)} | RRULE:FREQ=YEARLY;UNTIL=20271225T000000Z`;
    expect(read(file(event), 'America/New_York')).toEqual(clean('2026-12-25 2027-12-25'));
  });

  test('into the window from a start before it', () => {
    const event = `${on(20201224)} | DURATION:P14D | RRULE:FREQ=YEARLY;UNTIL=20251224`;
    expect(read(file(event))).toEqual(clean('2025-12-24..2026-01-06'));
  });

  const series = `UID:a | ${on(20260501)} | RRULE:FREQ=YEARLY`;
  const second = 'UID:a | RECURRENCE-ID;TZID=W. Europe Standard Time:20270501T000000';
  test.each([
    ['except on an EXDATE', [`${series} | EXDATE;VALUE=DATE:20260501,20280501`], '2027-05-01'],
    ['except on an EXDATE in UTC', [`${series} | EXDATE:20270430T220000Z`], '2026-05-01 2028-05-01'],
    ['on an RDATE', [`${on(20260403)} | RDATE;VALUE=DATE:20270326`], '2026-04-03 2027-03-26'],
    ['with one repeat moved', [`${second} | ${on(20270503)}`, series], '2026-05-01 2027-05-03 2028-05-01'],
    ['with one repeat cancelled', [series, `${second} | STATUS:CANCELLED`], '2026-05-01 2028-05-01'],
    ['not at all once cancelled', [`${series} | STATUS:CANCELLED`, `${second} | ${on(20270503)}`], ''],
  ])('%s', (_name, events, dates) => expect(read(file(...events))).toEqual(clean(dates)));
});

describe('a file', () => {
  const sample = file(`SUMMARY:Closed for | \t the summer | DTSTART;VALUE=DA |  TE:20260803 | DURATION:P2D`);
  test.each([
    ['folded lines', sample],
    ['a byte-order mark', `\uFEFF${sample}`],
    ['LF', sample.replaceAll('\r', '')],
    ['CR', sample.replaceAll('\n', '')],
    ['blank lines', sample.replaceAll('\n', '\n\r\n')],
    ['trailing spaces', sample.replace(/(VEVENT|P2D)\r/g, '$1 \r')],
    ['lower-case names', sample.replace(/BEGIN|END|DTSTART|VEVENT/g, (name) => name.toLowerCase())],
    ['two calendars', `${file()}\uFEFF${sample}`],
  ])('is read with %s', (_name, text) => expect(read(text)).toEqual(clean('2026-08-03..2026-08-04')));

  const endless = `${on('00010101')} | RRULE:FREQ=DAILY;COUNT=999999999;BYMONTH=2;BYMONTHDAY=30`;
  test.each([
    ['empty', '\uFEFF\r\n', 'is empty'],
    ['a login page', '<!DOCTYPE html>', 'not BEGIN:VCALENDAR'],
    ['cut short', sample.slice(0, -20), 'cut short'],
    ['a stray line', file('oops'), 'oops'],
    ['no start', file('SUMMARY:Party'), '"Party", it has no DTSTART'],
    ['a date that does not exist', file(on(20260230)), 'has 28 days'],
    ['an end before the start', file(`${on(20260203)} | DTEND;VALUE=DATE:20260201`), 'ends before'],
    ['an hourly holiday', file(`${on(20260203)} | RRULE:FREQ=HOURLY`), 'FREQ'],
    ['a lunar rule', file(`${on(20260217)} | RRULE:RSCALE=CHINESE;FREQ=YEARLY`), 'Gregorian'],
    ['too long', ' '.repeat(ICALENDAR_LIMITS.characters + 1), 'limit'],
    ['too long a line', file(`X${';A=b'.repeat(ICALENDAR_LIMITS.line)}:c`), 'the line "X;A=b'],
    ['too many events', file(...Array(ICALENDAR_LIMITS.events + 1).fill('UID:a')), 'limit'],
    ['too many repeats', file(...Array(100).fill(`${on(20260101)} | RRULE:FREQ=DAILY`)), 'repeats too much'],
    ['rules that search for ever', file(endless, endless), 'repeats too much'],
  ])('is refused: %s', (_name, text, cause) => {
    expect(read(text)).toEqual({ ok: false, error: expect.stringContaining(cause) });
  });

  test('with any lines gives an error or dates that a calendar accepts', () => {
    const date = fc.constantFrom('20260301', '00000101', '99991231', '20270229', '20260301T230000Z', '2026', 'x', '');
    const part = fc
      .tuple(
        fc.constantFrom(
          ...'COUNT INTERVAL UNTIL WKST BYDAY BYMONTH BYMONTHDAY BYYEARDAY BYWEEKNO BYSETPOS X'.split(' '),
        ),
        fc.constantFrom('0', '1', '-1', '5,6', '53', '1e99', '9'.repeat(400), 'MO', '-5SU', '20270101', ''),
      )
      .map((pair) => pair.join('='));
    const line = fc.oneof(
      fc
        .tuple(
          fc.constantFrom('DTSTART', 'DTEND', 'EXDATE', 'RDATE', 'RECURRENCE-ID'),
          fc.constantFrom(':', ';VALUE=DATE:', ';TZID=Asia/Tokyo:', ';VALUE=PERIOD:', ';VALUE=RECUR:'),
          date,
        )
        .map((parts) => parts.join('')),
      fc
        .tuple(fc.constantFrom('DAILY', 'WEEKLY', 'MONTHLY', 'YEARLY'), fc.array(part, { maxLength: 2 }))
        .map(([frequency, parts]) => [`RRULE:FREQ=${frequency}`, ...parts].join(';')),
      fc.constantFrom('DURATION:P9999W', 'DURATION:-P1D', 'RRULE:', 'RRULE;VALUE=TEXT:x', 'END:VEVENT', 'BEGIN:X'),
      fc.string().map((text) => `SUMMARY;${text}`),
    );
    fc.assert(
      fc.property(fc.array(line, { maxLength: 3 }), (lines) => {
        const dates = read(file([...lines, on(20260105)].join(' | ')));
        return dates.ok ? parseCalendar('UTC', dates.value).ok : dates.error !== '';
      }),
      { seed: 1, numRuns: 1500 },
    );
  });
});
