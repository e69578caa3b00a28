import { expect, test } from 'vitest';
import { parseZone } from './zones.ts';

test.each([
  ['utc', 'UTC'],
  ['europe/lisbon', 'Europe/Lisbon'],
  ['europe/kyiv', 'Europe/Kyiv'],
  ['America / Los Angeles', 'America/Los_Angeles'],
  ['America/Port-au-Prince', 'America/Port-au-Prince'],
  ['cet', 'CET'],
  ['EST5EDT', 'EST5EDT'],
  ['HST', 'HST'],
])('%s is %s', (text, value) => expect(parseZone(text)).toEqual({ ok: true, value, warnings: [] }));

test.each([
  ['EEST', 'Europe/Athens', 'abbreviation'],
  ['bst', 'Europe/London', 'abbreviation'],
  ['PST', 'America/Los_Angeles', 'abbreviation'],
  ['EST', 'EST', 'America/New_York'],
  ['GMT', 'GMT', 'Europe/London'],
  ['Etc/GMT+3', 'Etc/GMT+3', 'is UTC-3'],
  ['Local', expect.any(String), 'whichever machine'],
])('%s is taken with a warning', (text, value, advice) => {
  expect(parseZone(text)).toEqual({ ok: true, value, warnings: [expect.stringContaining(advice)] });
});

test.each([
  ['CST', 'America/Chicago, America/Havana, Asia/Shanghai'],
  ['Europe/Berln', 'did you mean Europe/Berlin?'],
  ['Eurpoe/Paris', 'did you mean Europe/Paris?'],
  ['Tokyo', 'did you mean Asia/Tokyo?'],
  ['Asia/Kolkatta', 'did you mean Asia/Kolkata?'],
  ['UCT+2', 'not a time zone'],
  ['UTC+2', 'Etc/GMT-2'],
  ['+05:30', 'is an offset'],
  ['NET', 'not a time zone'],
])('%s is refused', (text, advice) => expect(parseZone(text).error).toContain(advice));
