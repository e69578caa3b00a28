import type { Workload } from '../kinds/workload.ts';
import type { Decision } from '../policy/decide.ts';
import type { Wanted } from '../policy/wanted.ts';
import type { Instant } from '../schedule/timeline.ts';

export const MOST_REVERTS = 3;
const REVERT_WINDOW_MS = 3_600_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;

/** The controller's history with one object under one wanted state. A change of either starts a new one. */
export class Effort {
  /** When the pending write became due. */
  dueSince: Instant | undefined;
  action: Decision['action'] = 'none';
  failures = 0;
  retryAt = 0;
  /** Why it was given up on until the wanted state changes. */
  contested: string | undefined;
  /** A write may have landed unseen. */
  mustRead = false;
  /** The last thing said about a write that was not made. */
  said: string | undefined;
  /** What our last write left in the fields. */
  #left: string | undefined;
  #reverts: Instant[] | undefined;

  constructor(
    readonly uid: string,
    readonly wanted: Wanted,
  ) {}

  get hasWritten(): boolean {
    return this.#left !== undefined;
  }

  succeeded(after: Workload, changedFields: boolean): void {
    if (changedFields) this.#left = after.kind.strategy.describe(after.view);
    this.failures = 0;
    this.retryAt = 0;
    this.dueSince = undefined;
    this.said = undefined;
  }

  /** Returns how long to wait. */
  failed(now: Instant): number {
    const waitMs = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++) * (0.75 + Math.random() / 4);
    this.retryAt = now + Math.round(waitMs);
    return this.retryAt - now;
  }

  /** Call before a write that changes fields. Whether someone has undone ours too often to go on. */
  isUndoneTooOften({ kind, view }: Workload, now: Instant): boolean {
    if (this.#left === undefined || this.#left === kind.strategy.describe(view)) return false;
    // One revert counts once, however many tries the next write takes.
    this.#left = kind.strategy.describe(view);
    this.#reverts = [...(this.#reverts ?? []).filter((at) => now - at < REVERT_WINDOW_MS), now];
    return this.#reverts.length >= MOST_REVERTS;
  }
}
