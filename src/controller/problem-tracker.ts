import type { Problem } from '../policy/problems.ts';

/** Tells new problems from those already reported. One on a namespace shows in all its workloads' decisions. */
export class ProblemTracker {
  readonly #byKey = new Map<string, readonly string[]>();
  readonly #affected = new Map<string, number>();

  /** Replaces a workload's problems, and returns those that no workload had. */
  update(key: string, problems: readonly Problem[]): Problem[] {
    const before = this.#byKey.get(key);
    if (!before && problems.length === 0) return [];
    const fresh = problems.filter(({ message }) => this.#count(message, 1) === 1);
    for (const message of before ?? []) this.#count(message, -1);
    if (problems.length === 0) this.#byKey.delete(key);
    else
      this.#byKey.set(
        key,
        problems.map(({ message }) => message),
      );
    return fresh;
  }

  #count(message: string, change: number): number {
    const count = (this.#affected.get(message) ?? 0) + change;
    if (count === 0) this.#affected.delete(message);
    else this.#affected.set(message, count);
    return count;
  }
}
