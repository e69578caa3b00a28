import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, type Json } from '../test/support/api.ts';
import type { Cluster } from '../test/support/cluster.ts';
import { fleetManifests, idOf, PER_NAMESPACE, range, schedule, sizeOf, type State } from './manifests.ts';

const SAVED = 'downscaler/original-replicas';
const LOAD_BATCH = 2000;

const pathOf = (index: number): string => `/apis/apps/v1/namespaces/${idOf(index).replace('/', '/deployments/')}`;

/** The Deployments under test. They are loaded once, and every scenario but the last leaves them awake. */
export class Fleet {
  size = 0;
  /** Of one Deployment as created. Writes add to it. */
  bytesEach = 0;

  constructor(readonly cluster: Cluster) {}

  async growTo(size: number): Promise<void> {
    while (this.size < size) {
      const next = Math.min(size, this.size + LOAD_BATCH);
      const created = await this.cluster.createAll(fleetManifests(this.size, next));
      this.bytesEach = JSON.stringify(created.at(-1)).length;
      this.size = next;
    }
  }

  /** Rewrites each namespace's schedule so that it calls for `state`, except during `extraSpan`. */
  async schedule(state: State, extraSpan?: string): Promise<void> {
    await inParallel(range(0, this.size / PER_NAMESPACE), (index) =>
      this.cluster.annotate(`/api/v1/namespaces/team-${index}`, schedule(index, state, extraSpan)),
    );
  }

  /** Counts the Deployments that are not rightly in `state`, and puts them there so that the next run starts level. */
  async countAndRepair(state: State): Promise<number> {
    const asleep = state === 'asleep';
    const rightful = (index: number) =>
      asleep ? { replicas: 0, saved: `${sizeOf(index)}` } : { replicas: sizeOf(index), saved: null };
    const wrong: number[] = [];
    let next = '';
    do {
      const query = `limit=1000&labelSelector=app.kubernetes.io/name&continue=${next}`;
      const page: Json = await this.cluster.get(`/apis/apps/v1/deployments?${query}`);
      for (const { metadata, spec } of page.items) {
        const index = Number(metadata.name.split('-')[1]);
        const { replicas, saved } = rightful(index);
        if (spec.replicas !== replicas || (metadata.annotations[SAVED] ?? null) !== saved) wrong.push(index);
      }
      next = page.metadata.continue;
    } while (next);
    await inParallel(wrong, (index) => {
      const { replicas, saved } = rightful(index);
      const metadata = {
        annotations: { [SAVED]: saved, 'downscaler/saved': null },
        labels: { 'downscaler/asleep': null },
      };
      return this.cluster.patch(pathOf(index), { metadata, spec: { replicas } });
    });
    return wrong.length;
  }

  /** Updates Deployments' statuses at a steady rate while `work` runs. Also returns the rate reached. */
  async underChurn<T>(perSecond: number, work: () => Promise<T>): Promise<{ result: T; perSecond: number }> {
    const start = performance.now();
    let working = true;
    let sent = 0;
    let landed = 0;
    const writer = async (): Promise<void> => {
      while (working) {
        const turn = sent++;
        await sleep(Math.max(0, start + (turn * 1000) / perSecond - performance.now()));
        const conditions = [{ type: 'Progressing', status: 'True', message: `update ${start}-${turn}` }];
        // A prime stride reaches every Deployment, in an order unlike a list's.
        await this.cluster.patch(pathOf((turn * 7919) % this.size), { status: { conditions } }, 'status');
        landed++;
      }
    };
    const writers = Promise.all(range(0, 32).map(writer));
    const measured = work()
      .then((result) => ({ result, perSecond: (landed * 1000) / (performance.now() - start) }))
      .finally(() => {
        working = false;
      });
    return (await Promise.all([measured, writers]))[0];
  }
}
