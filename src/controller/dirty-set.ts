const SLICE_MS = 4;

/** Keys to look at again. They are handled in short slices, so that writes and watches go on during a sweep. */
export class DirtySet {
  readonly #handle: (key: string, urgent: boolean) => void;
  readonly #onEmpty: () => void;
  /** Small batches overtake large ones. */
  readonly #sets = [new Set<string>(), new Set<string>()] as const;
  #slice: NodeJS.Immediate | undefined;
  #running = false;

  constructor(handle: (key: string, urgent: boolean) => void, onEmpty: () => void) {
    this.#handle = handle;
    this.#onEmpty = onEmpty;
  }

  get size(): number {
    return this.#sets[0].size + this.#sets[1].size;
  }

  add(keys: Iterable<string>, urgent: boolean): void {
    for (const key of keys) this.#sets[urgent ? 0 : 1].add(key);
    this.#schedule();
  }

  start(): void {
    this.#running = true;
    this.#schedule();
  }

  stop(): void {
    this.#running = false;
    clearImmediate(this.#slice);
    this.#slice = undefined;
  }

  #schedule(): void {
    if (this.#running) this.#slice ??= setImmediate(() => this.#work());
  }

  #work(): void {
    const deadline = performance.now() + SLICE_MS;
    for (const keys of this.#sets) {
      for (const key of keys) {
        if (performance.now() > deadline) break;
        keys.delete(key);
        this.#handle(key, keys === this.#sets[0]);
      }
    }
    this.#slice = undefined;
    if (this.size > 0) this.#schedule();
    else this.#onEmpty();
  }
}
