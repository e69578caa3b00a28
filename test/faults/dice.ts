import { createHash } from 'node:crypto';

/** Choices that follow from a seed alone. */
export class Dice {
  #throws = 0;

  constructor(readonly seed: string) {}

  /** From `least` to `most`, both included. */
  between(least: number, most: number): number {
    const bits = createHash('sha256')
      .update(`${this.seed} ${this.#throws++}`)
      .digest()
      .readUInt32BE();
    return least + (bits % (most - least + 1));
  }

  oneIn(chances: number): boolean {
    return this.between(1, chances) === 1;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
