import { describe, expect, test } from 'vitest';
import { parseSpans, SPAN_LIMITS } from './spans.ts';
import { ALWAYS, NEVER } from './timeline.ts';
import { formatInstant } from './values.ts';

const parse = (text, options = {}) => parseSpans(text, { overnight: 'both-ends', ...options });

/** Whether the spans hold at `from`, then their changes up to `until`, in UTC. The default is a week from Monday. */
function outline(text, options = {}, from = '2026-06-01', until = '2026-06-08') {
  const parsed = parse(text, options);
  if (!parsed.ok) throw new Error(parsed.error);
  const words = [parsed.value.contains(Date.parse(from)) ? 'in' : 'out'];
  let at = parsed.value.nextChange(Date.parse(from));
  for (; at !== null && at <= Date.parse(until); at = parsed.value.nextChange(at)) {
    words.push(formatInstant(at).slice(8).replace(':00Z', ''));
  }
  return words.join(' ');
}

describe('spans mean', () => {
  test.each([
    ['Tue-Wed 07:15-19:00 Europe/Vienna', 'out 02T05:15 02T17:00 03T05:15 03T17:00'],
    ['Sun-Mon 10:00-11:00 UTC', 'out 01T10:00 01T11:00 07T10:00 07T11:00'],
    ['Wed-Wed 06:00-09:00 Asia/Tokyo', 'out 02T21:00 03T00:00'],
    ['Tue-Wed 22:00-06:00 UTC', 'out 02T00:00 02T06:00 02T22:00 03T06:00 03T22:00 04T00:00'],
    ['Tue-Tue 22:00-00:00 UTC', 'out 02T22:00 03T00:00'],
    ['Tue-Wed 00:00-23:59 UTC', 'out 02T00:00 04T00:00'],
    ['Tue-Tue 00:00-23:58 UTC', 'out 02T00:00 02T23:58'],
    ['Tue-Tue 08:00-17:59 UTC', 'out 02T08:00 02T17:59'],
    ['Tue-Tue 23:59-24:00 UTC', 'out 02T23:59 03T00:00'],
    ['Thu 21:00-Tue 05:00 UTC', 'in 02T05:00 04T21:00'],
    ['Wed 10:00-Wed 08:00 UTC', 'in 03T08:00 03T10:00'],
    ['Sat 00:00-Sun 23:59 UTC', 'out 06T00:00 08T00:00'],
    ['Mon 00:00-Sun 24:00 UTC', 'in'],
    ['Wed 00:00-Tue 23:59 UTC', 'in'],
    ['Tue 08:00-12:00 UTC, Tue 14:00-16:00 Europe/Rome, never', 'out 02T08:00 02T14:00'],
    ['2026-06-02T08:00:00+02:00-2026-06-03T08:00:00-05:00', 'out 02T06:00 03T13:00'],
    ['2026-06-02T08:00:00.5Z - 2026-06-03T08:00:00Z', 'out 02T08:00:00.500Z 03T08:00'],
    ['2026-06-02T08:00-2026-06-03T08:00 Europe/Rome', 'out 02T06:00 03T06:00'],
    ['from 2026-06-02T08:00:00Z', 'out 02T08:00'],
    ['from-2026-06-02T08:00:00Z', 'out 02T08:00'],
    ['until2026-06-02T08:00:00Z', 'in 02T08:00'],
    ['Until - 2026-06-02T08:00:00Z', 'in 02T08:00'],
    ['from 2026-06-02 until 2026-06-03 9:00 UTC', 'out 02T00:00 03T09:00'],
    ['until 2026-06-02T09:00:00Z, Tue 08:00-12:00 UTC', 'in 02T12:00'],
  ])('%s', (text, expected) => {
    expect(outline(text)).toBe(expected);
    expect(parse(text).warnings).toEqual([]);
  });

  test('the default days and zone only where they name none', () => {
    const defaults = { defaultDays: 'tue–wed ', defaultZone: 'Asia/Dubai' };
    expect(outline('08:00-09:00', defaults)).toBe('out 02T04:00 02T05:00 03T04:00 03T05:00');
    expect(outline('Fri 08:00-09:00 UTC', { defaultDays: '?', defaultZone: '?' })).toBe('out 05T08:00 05T09:00');
  });

  test('constants are ALWAYS and NEVER themselves, and an empty span is neither', () => {
    for (const text of ['always', ' TRUE\n', '"Always",', 'never, true']) expect(parse(text).value).toBe(ALWAYS);
    for (const text of ['never', 'False', 'never,false']) expect(parse(text).value).toBe(NEVER);
    expect(parse('Mon 01:00-01:00 UTC').value).not.toBe(NEVER);
  });

  test('the first zone is the one to display', () => {
    expect(parse('from 2026-01-01T00:00Z, Mon 01:00-02:00 asia/kolkata, Tue 01:00-02:00 UTC').value.zone).toBe(
      'Asia/Kolkata',
    );
  });
});

describe('when the clocks change', () => {
  test.each([
    ['a skipped start is the jump', 'Sun 02:15-05:00 Europe/Oslo', '2026-03-29', 'out 29T01:00 29T03:00'],
    ['a skipped span does not happen', 'Sun 02:15-02:45 Europe/Oslo', '2026-03-29', 'out'],
    [
      'a repeated span happens twice',
      'Sun 02:15-02:45 Europe/Oslo',
      '2026-10-25',
      'out 25T00:15 25T00:45 25T01:15 25T01:45',
    ],
    ['by half an hour', 'Sun 02:00-03:00 Australia/Lord_Howe', '2026-10-03', 'out 03T15:30 03T16:00'],
    ['past a whole day', 'Fri 08:00-18:00 Pacific/Apia', '2011-12-29', 'out'],
  ])('%s', (_name, text, day, expected) => {
    expect(outline(text, {}, day, formatInstant(Date.parse(day) + 3 * 86_400_000))).toBe(expected);
  });

  test('a gap between two zones that opens only in summer is found from the autumn before', () => {
    const { value } = parse('Mon-Sun 00:00-12:00 UTC, Mon-Sun 12:00-24:00 Europe/London');
    expect(value.nextChange(Date.parse('2026-11-01'))).toBe(Date.parse('2027-03-28T23:00Z'));
  });

  test.each(['Mon-Sun 00:00-24:00 Europe/Oslo', 'Mon-Sun 00:00-14:00 UTC, Mon-Sun 12:00-03:00 Europe/London'])(
    '%s never changes',
    (text) =>
      expect([parse(text).value.nextChange(1.8e12), parse(text).value.previousChange(1.8e12)]).toEqual([null, null]),
  );
});

describe('as typed', () => {
  const clean = outline('Tue-Thu 08:00-18:00 America/New_York');
  test.each([
    'Tue—Thu 08:00−18:00 America/New_York',
    '\uFEFFTue\u2011Thu\u00A008:00 - 18:00\u200B\tAmerica/New_York\r\n',
    '“Tue-Thu 08:00-18:00 America/New_York”',
    `'"Tue-Thu 08:00-18:00 America/New_York",'`,
    'TUESDAY-THURSDAY 8:00-18:00 AMERICA/NEW_YORK,,',
    'tues - thurs. 8am-6pm america/new york',
    'Tu to Th from 8:00 a.m. to 6:00\u202FP.M. (America/New_York)',
    'Tue-Thu: 8-6pm US/Eastern',
    'Tue-Thu 8-18 America/New_York',
    'Tue-Thu 0800-1800 America/New_York',
    'Tue-Thu 8.00-18h00 America/New_York',
    'Ｔｕｅ-Thu ０８：００-18:00:00 America/New_York',
    'Tue, Weds and Thursdays 08:00-18:00 America/New_York',
    'Tue-Thu\n08:00-18:00\nAmerica/New_York',
    'Tue 08:00-18:00 America/New_York\nWed-Thu 08:00-18:00 America/New_York\n',
    '["Tue-Thu 8am-noon America/New_York"; "Tue-Thu 12pm-6pm America/New_York"]',
  ])('%j is the clean form, with no warning', (text) => {
    expect(outline(text)).toBe(clean);
    expect(parse(text).warnings).toEqual([]);
  });

  test.each([
    ['weekdays 6pm-12am UTC', 'Mon-Fri 18:00-24:00 UTC'],
    ['weekends midnight-midnight UTC', 'Sat-Sun 00:00-24:00 UTC'],
    ['daily 12:30am-1am UTC', 'Mon-Sun 00:30-01:00 UTC'],
    ['Friday 7pm to Monday 12am UTC', 'Fri 19:00-Sun 24:00 UTC'],
  ])('%s is %s', (typed, plain) => expect(outline(typed)).toBe(outline(plain)));
});

describe('a warning explains', () => {
  test.each([
    ['Tue 09:00-09:00 UTC', 'out', '00:00-24:00'],
    ['Tue 00:00-00:00 UTC', 'out', '00:00-24:00'],
    ['Tue 23:59-23:59 UTC', 'out', 'matches nothing'],
    ['Tue 09:00-Tue 09:00 UTC', 'out', 'matches nothing'],
    ['Tue-Tue 20:00-25:00 UTC', 'out 02T20:00 03T00:00', '"25:00"'],
    ['Tue-Tue 08:75-99:99 UTC', 'out 02T09:15 03T00:00', 'read as 09:15'],
    ['Tue-Tue 25:00-08:00 UTC', 'out', 'matches nothing'],
    ['Tue 22:00-06:00 UTC', 'out 02T00:00 02T06:00 02T22:00 03T00:00', 'Tue 22:00-Wed 06:00'],
    ['Tue 9:00-5:00 UTC', 'out 02T00:00 02T05:00 02T09:00 03T00:00', 'ending in the morning'],
    ['Tue-Wed, Fri 01:00-02:00 UTC', 'out 02T01:00 02T02:00 03T01:00 03T02:00 05T01:00 05T02:00', 'shares'],
    ['2026-06-03T00:00:00Z-2026-06-02T00:00:00Z', 'out', 'matches nothing'],
    ['2026-06-02 - 2026-06-04 UTC', 'out 02T00:00 04T00:00', 'T24:00'],
    ['Tue 08:00-09:00 PDT', 'out 02T15:00 02T16:00', 'America/Los_Angeles'],
  ])('%s', (text, expected, advice) => {
    expect(outline(text)).toBe(expected);
    expect(parse(text).warnings.join()).toContain(advice);
  });

  test('an overnight span where those match nothing', () => {
    const options = { overnight: 'never' };
    expect(outline('Mon-Fri 21:00-07:00 UTC', options)).toBe('out');
    expect(parse('Mon-Fri 21:00-07:00 UTC', options).warnings.join()).toContain('00:00-07:00 and 21:00-24:00');
  });
});

describe('an error points at the word', () => {
  const zones = Intl.supportedValuesOf('timeZone').slice(0, SPAN_LIMITS.zones + 1);
  test.each([
    [' , ', 'empty'],
    ['alwasy', '"alwasy" is not a day of the week; did you mean always?'],
    ['always, Mon-Fir 08:00-18:00 UTC', '"Fir" is not a day of the week; did you mean Fri?'],
    ['Sat-Sun', 'expected times such as'],
    ['Sat-Sun UTC', 'found "UTC"'],
    ['Mon 08:00 UTC', 'expected a dash and an end time'],
    ['Mon 08:00-18:000 UTC', '"18:000"'],
    ['Mon 8:5-18:00 UTC', '"8:5-18:00"'],
    ['Mon 8:00-13pm UTC', '"13pm"'],
    ['Mon 9-5 UTC', 'same day or the next'],
    ['Mon 1-5pm UTC', 'morning or the afternoon'],
    ['Mon 10-6am UTC', 'morning or the afternoon'],
    ['Mon-Tue 19:00-Fri 07:00 UTC', 'start on one day'],
    ['Mon 08:00-18:00', 'DEFAULT_TIMEZONE'],
    ['08:00-18:00 UTC', 'DEFAULT_WEEKFRAME'],
    ['Mon 08:00-18:00 UTC Sat 09:00-12:00 UTC', '"Sat 09:00-12:00 UTC" looks like another span'],
    ['Mon 08:00-18:00 {{ .Values.zone }}', '"{{ .Values.zone }}" is a template'],
    ['0 8 * * 1-5', 'cron'],
    ['2026-06-02T08:00:00Z', '"from" or "until"'],
    ['from 2026-06-02T08:00', 'names no time zone'],
    ['from 2026-06-31T08:00:00Z', '"2026-06-31" is not a date'],
    ['until 01/02/2026', 'day or the month first'],
  ])('%s', (text, cause) => expect(parse(text).error).toContain(cause));

  test.each([
    ['characters', 'x'.repeat(SPAN_LIMITS.characters + 1)],
    ['spans', 'never,'.repeat(SPAN_LIMITS.spans + 1)],
    ['spansAcrossZones', 'Mon 01:00-02:00 UTC,Mon 01:00-02:00 CET,'.repeat(SPAN_LIMITS.spansAcrossZones)],
    ['zones', zones.map((zone) => `Mon 01:00-02:00 ${zone}`).join()],
  ])('or at the limit on %s', (limit, text) => expect(parse(text).error).toContain(`limit is ${SPAN_LIMITS[limit]}`));

  test('and at the variable that it came from', () => {
    expect(parse('Mon 08:00-18:00', { defaultZone: 'Mars' }).error).toMatch(/^in DEFAULT_TIMEZONE, "Mars"/);
    expect(parse('08:00-18:00 UTC', { defaultDays: 'Mon-Fry' }).error).toMatch(/^in DEFAULT_WEEKFRAME, "Fry"/);
  });
});
