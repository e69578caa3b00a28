import { setTimeout as sleep } from 'node:timers/promises';

/** Thrown from a check to end the wait at once, when what it waits for can no longer happen. */
export class Hopeless extends Error {}

/** Repeats `check` until it neither throws nor returns false, and returns its result. Fails with its last error. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeout = 60_000, interval = 50 } = {},
): Promise<Exclude<T, false>> {
  const deadline = performance.now() + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result !== false) return result as Exclude<T, false>;
      throw new Error(`Still false after ${timeout} ms: ${String(check)}`);
    } catch (error) {
      if (error instanceof Hopeless || performance.now() > deadline) throw error;
    }
    await sleep(interval);
  }
}
