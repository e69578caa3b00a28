import { createHash } from 'node:crypto';
import { formatInstant } from '../schedule/values.ts';
import type { Precondition } from './controller.ts';

/** A namespace's place in the spread, from 0 up to 1. It is the same every morning and on every replica. */
export function placeOf(namespace: string): number {
  return createHash('sha256').update(namespace).digest().readUInt32BE() / 2 ** 32;
}

/** Delays each namespace's scheduled wake by its own part of `spreadMs`. What someone asked for is not delayed. */
export function wakeSpread(spreadMs: number): Precondition {
  return (_key, { namespace, kind }, { action, step, since, saved }, now) => {
    const afterOverride = saved.type === 'asleep' && saved.record?.cause === 'override';
    if (action !== 'wake' || step !== 'schedule' || since === null || afterOverride || kind.nodeGroup) return undefined;
    const until = since + Math.floor(placeOf(namespace) * spreadMs);
    return until > now
      ? { why: `its namespace's turn in --wake-spread is at ${formatInstant(until)}`, until }
      : undefined;
  };
}
