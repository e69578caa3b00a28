import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../support/api.ts';
import type { Cluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { deployment, namespace, statefulSet } from '../support/objects.ts';
import type { Dice } from './dice.ts';

/** The rightful size. Whoever changes the count sets this in the same write, so every version can be judged alone. */
const SIZE = 'test/size';
const MARKER = 'downscaler/original-replicas';
const SETTLE_MS = 90_000;

const titleOf = ({ kind, metadata }: Json): string => `${kind} ${metadata.namespace}/${metadata.name}`;
const sizeOf = ({ metadata }: Json): number => Number(metadata.annotations[SIZE]);
const markerOf = ({ metadata }: Json): string | undefined => metadata.annotations[MARKER];
const savedKeysOf = ({ metadata }: Json): string[] =>
  Object.keys({ ...metadata.annotations, ...metadata.labels }).filter((key) => key.startsWith('downscaler/'));
const describe = (object: Json): string =>
  `${titleOf(object)} should have ${sizeOf(object)}, and has ${object.spec.replicas} with ${markerOf(object) ?? 'none'} saved`;

/** The workloads under test, their schedules, and the other writers. */
export class Fleet {
  readonly namespaces: string[];
  /** Workloads whose size was found neither in their count nor in their saved state. */
  readonly lostSizes = new Set<string>();
  otherWrites = 0;
  readonly #night = new Set<string>();
  readonly #workloads: Json[] = [];
  #made = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly dice: Dice,
    readonly name: string,
    namespaces: number,
  ) {
    this.namespaces = Array.from({ length: namespaces }, (_, index) => `${name}-${index}`);
  }

  async create(perNamespace: number): Promise<void> {
    for (const name of this.namespaces) {
      for (let index = 0; index < perNamespace; index++) this.#workloads.push(this.#manifest(name));
    }
    await this.cluster.createAll([...this.namespaces.map((name) => namespace(name)), ...this.#workloads]);
  }

  /** Turns day to night or back, by an edit or at a boundary within the next second. */
  async flip(names: readonly string[] = [this.dice.pick(this.namespaces)]): Promise<void> {
    const boundary = new Date(Math.ceil(Date.now() / 1000) * 1000).toISOString().replace('.000', '');
    const [dusk, dawn] = this.dice.oneIn(5)
      ? [`${boundary}-2200-01-01T00:00:00Z`, `2000-01-01T00:00:00Z-${boundary}`]
      : ['always', 'never'];
    await Promise.all(
      names.map((name) => {
        const wasNight = this.#night.delete(name);
        if (!wasNight) this.#night.add(name);
        return this.#schedule(name, wasNight ? dawn : dusk);
      }),
    );
  }

  /** Changes counts, and now and then replaces a workload, until the function that it returns is called. */
  startWriting(): () => Promise<void> {
    const stopping = new AbortController();
    const writing = (async () => {
      while (!stopping.signal.aborted) {
        await (this.dice.oneIn(10) ? this.#replaceOne() : this.resize(this.dice.pick(this.#workloads)));
        await sleep(this.dice.between(20, 200));
      }
    })();
    return () => {
      stopping.abort();
      return writing;
    };
  }

  /** Judges the version that it overwrites, so that no write hides an earlier loss. A failure changes nothing. */
  async resize(target: Json): Promise<void> {
    try {
      const object = await this.cluster.get(target);
      this.#judge(object);
      // By day any count is the new size. At night a larger one is, and a smaller one is someone debugging.
      const replicas = this.dice.between(1, 9);
      const saved = markerOf(object);
      const size = Math.max(replicas, Number(saved ?? 0));
      const { resourceVersion } = object.metadata;
      const metadata = { resourceVersion, annotations: { [SIZE]: String(size) } };
      await this.cluster.patch(target, { metadata, spec: { replicas } });
      this.otherWrites++;
    } catch {
      // The API server is down, the workload was replaced, or the controller wrote first.
    }
  }

  /** Makes it day or night everywhere, and returns what is still not as it should be after a long wait. */
  async settle(time: 'day' | 'night'): Promise<string[]> {
    for (const name of this.namespaces) {
      this.#night[time === 'night' ? 'add' : 'delete'](name);
      await this.#schedule(name, time === 'night' ? 'always' : 'never');
    }
    const isSettled = (object: Json): boolean =>
      time === 'day'
        ? object.spec.replicas > 0 && savedKeysOf(object).length === 0
        : object.spec.replicas === 0 && markerOf(object) !== undefined;
    let unsettled = ['the workloads could not be listed'];
    const check = async (): Promise<boolean> => {
      const objects = await this.#list();
      for (const object of objects) this.#judge(object);
      unsettled = objects.filter((object) => !isSettled(object)).map((object) => `by ${time}, ${describe(object)}`);
      return unsettled.length === 0;
    };
    await eventually(check, { timeout: SETTLE_MS, interval: 200 }).catch(() => {});
    return unsettled;
  }

  #judge(object: Json): void {
    const size = Math.max(object.spec.replicas, Number(markerOf(object) ?? 0));
    if (size !== sizeOf(object)) this.lostSizes.add(describe(object));
  }

  async #list(): Promise<Json[]> {
    const query = { labelSelector: `fleet=${this.name}` };
    const lists = ['Deployment', 'StatefulSet'].map((kind) => this.cluster.list('apps/v1', kind, undefined, query));
    return (await Promise.all(lists)).flat();
  }

  #schedule(name: string, downtime: string): Promise<Json> {
    return eventually(() => this.cluster.annotate(namespace(name), { 'downscaler/downtime': downtime }));
  }

  #manifest(name: string): Json {
    const replicas = this.dice.between(1, 9);
    const options = { replicas, annotations: { [SIZE]: String(replicas) }, labels: { fleet: this.name } };
    return (this.dice.oneIn(4) ? statefulSet : deployment)(`${name}/w${this.#made++}`, options);
  }

  /** New names show up whatever the controller keeps for workloads that are gone. */
  async #replaceOne(): Promise<void> {
    const index = this.dice.between(0, this.#workloads.length - 1);
    const old = this.#workloads[index];
    try {
      this.#judge(await this.cluster.get(old));
      this.#workloads[index] = await this.cluster.create(this.#manifest(old.metadata.namespace));
      await this.cluster.delete(old);
    } catch {
      // The API server is down. What was left behind is still judged at the end.
    }
  }
}
