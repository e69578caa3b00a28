import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { AlarmClock } from './alarm-clock.ts';

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

function started() {
  const events = [];
  const clock = new AlarmClock(30_000, {
    due: (keys) => events.push([...keys, Date.now()]),
    sweep: () => events.push('sweep'),
  });
  clock.start();
  return { clock, events };
}

test('an alarm rings at its instant, and only the latest one of a key', () => {
  const { clock, events } = started();
  clock.set('a', 5000);
  clock.set('a', 100_000);
  clock.set('b', 100_000);
  clock.set('c', 7000);
  clock.set('d', 8000);
  clock.set('d', null);
  vi.advanceTimersByTime(200_000);
  expect(events).toEqual([
    ['c', 7000],
    ['a', 'b', 100_000],
  ]);
});

test('a clock that jumps forward is noticed within the interval', () => {
  const { clock, events } = started();
  clock.set('a', 1_000_000);
  vi.setSystemTime(2_000_000);
  vi.advanceTimersByTime(30_000);
  expect(events).toEqual([['a', 2_030_000]]);
});

test('a clock that jumps back makes everything be looked at again', () => {
  const { events } = started();
  vi.setSystemTime(-60_000);
  vi.advanceTimersByTime(90_000);
  expect(events).toEqual(['sweep']);
});
