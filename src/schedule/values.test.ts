import { describe, expect, test } from 'vitest';
import { formatInstant, parseBoolean, parseDuration, parseTimestamp } from './values.ts';

describe('a timestamp', () => {
  test.each([
    ['2026-07-04T09:05:00Z', '2026-07-04T09:05:00Z'],
    ['2026-07-04T09:05', '2026-07-04T09:05:00Z'],
    ['2026-7-4 9:5', '2026-07-04T09:05:00Z'],
    ['2026-07-04', '2026-07-04T00:00:00Z'],
    ['2026-07-04T09:05:00.123456789+05:30', '2026-07-04T03:35:00.123Z'],
    ['2026-07-04t09:05:00,5z', '2026-07-04T09:05:00.500Z'],
    ['2026-07-04 09:05:00 -0500 CDT', '2026-07-04T14:05:00Z'],
    [' “2026–07–04 9:05 pm”\n', '2026-07-04T21:05:00Z'],
    ['2026/07/04 09:05 Europe/Rome', '2026-07-04T07:05:00Z'],
    ['2026-07-04T24:00', '2026-07-05T00:00:00Z'],
    ['0001-01-01T00:00:00Z', '0001-01-01T00:00:00Z'],
  ])('%j is %s', (text, expected) => expect(formatInstant(parseTimestamp(text).value)).toBe(expected));

  test.each([
    ['', 'empty'],
    ['tomorrow', '"tomorrow"'],
    ['2026-02-29', 'has 28 days'],
    ['2026-24-12', 'no month 24'],
    ['04.07.2026', 'day or the month first'],
    ['2026-07-04T25:00', '"25:00"'],
    ['2026-07-04T09', '"T09"'],
    ['2026-07-04T09:00+25:00', '"+25:00"'],
    ['2026-07-04 09:00 soon', '"soon"'],
    ['$(date)', 'template'],
  ])('%j is refused', (text, cause) => expect(parseTimestamp(text).error).toContain(cause));
});

describe('a duration', () => {
  test.each([
    ['0', 0],
    ['900', 900_000],
    ['+1h30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['.5s1500µs', 502],
    ['1h 30m', 5_400_000],
    ['1 Hour and 30 Minutes', 5_400_000],
    ['"15 min"', 900_000],
    ['1w2d', 777_600_000],
  ])('%j is %d ms', (text, expected) => expect(parseDuration(text).value).toBe(expected));

  test.each([
    ['-5m', 'negative'],
    ['1h30', '"30"'],
    ['1,5h', '"1,5h"'],
    ['2 months', 'unknown unit'],
    ['99999999h', 'limit'],
  ])('%j is refused', (text, cause) => expect(parseDuration(text).error).toContain(cause));
});

test('a boolean may be in any case, padded or quoted', () => {
  for (const text of ['1', 't', 'TRUE', ' yes ', '"on"']) expect(parseBoolean(text).value).toBe(true);
  for (const text of ['0', 'F', 'False', 'no\n', '‘off’']) expect(parseBoolean(text).value).toBe(false);
  expect(parseBoolean('ture').error).toBe('"ture" is not true or false; did you mean true?');
});
