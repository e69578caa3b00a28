import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel, type Json } from '../test/support/api.ts';
import type { Cluster } from '../test/support/cluster.ts';
import { eventually } from '../test/support/eventually.ts';
import { deployment, namespace } from '../test/support/objects.ts';
import { range } from './manifests.ts';
import { kubeEbb } from './programs.ts';
import { type Request, Traffic } from './traffic.ts';

const PROBES = range(0, 100).map((index) => deployment(`probes/probe-${index}`));
const QUIET_PACE_MS = 60;

/** Lends `work` some Deployments outside the fleet, to be changed one at a time while kube-ebb's answer is timed. */
export async function withProbes(cluster: Cluster, work: (probes: Probes) => Promise<void>): Promise<void> {
  await cluster.apply(namespace('probes'));
  await cluster.createAll(PROBES);
  try {
    await work(new Probes(cluster));
  } finally {
    await inParallel(PROBES, (probe) => cluster.delete(probe));
  }
}

export class Probes {
  constructor(private readonly cluster: Cluster) {}

  /** Puts them all to sleep or wakes them, untimed. */
  async set(asleep: boolean): Promise<void> {
    await inParallel(PROBES, (probe) => this.#downtime(probe, asleep ? 'always' : 'never'));
    await eventually(async () => {
      const probes = await this.cluster.list('apps/v1', 'Deployment', 'probes');
      return probes.every(({ spec }) => spec.replicas === (asleep ? 0 : 1));
    });
  }

  /**
   * Wakes sleeping probes by annotation, in turn, for as long as `goOn` allows. Returns the milliseconds from the
   * server's answer to each annotation until it received kube-ebb's write.
   */
  async timeAnnotations(paceMs = QUIET_PACE_MS, goOn = (): boolean => true): Promise<number[]> {
    const traffic = new Traffic(this.cluster);
    const woken: Json[] = [];
    for (const probe of PROBES) {
      if (!goOn()) break;
      woken.push(probe);
      await Promise.all([this.#downtime(probe, 'never'), sleep(paceMs)]);
    }
    const delays: number[] = [];
    for (const probe of woken) {
      const [annotation, write] = [await writeTo(probe, 'admin', traffic), await writeTo(probe, kubeEbb.name, traffic)];
      // The watch event can overtake the answer.
      delays.push(Math.max(0, write.received - annotation.answered));
    }
    return delays;
  }

  /** Gives each awake probe a boundary of its own. Returns the milliseconds from each until kube-ebb's write arrived. */
  async timeBoundaries(): Promise<number[]> {
    const traffic = new Traffic(this.cluster);
    const first = Date.now() + 3000;
    const boundary = (probe: Json): number => first + PROBES.indexOf(probe) * QUIET_PACE_MS;
    await inParallel(PROBES, (probe) => this.#downtime(probe, `from ${new Date(boundary(probe)).toISOString()}`));
    await sleep(boundary(PROBES.at(-1)) - Date.now());
    const delays: number[] = [];
    for (const probe of PROBES) delays.push((await writeTo(probe, kubeEbb.name, traffic)).received - boundary(probe));
    return delays;
  }

  #downtime(probe: Json, spans: string): Promise<Json> {
    return this.cluster.annotate(probe, { 'downscaler/downtime': spans });
  }
}

function writeTo(probe: Json, user: string, traffic: Traffic): Promise<Request> {
  return eventually(() => traffic.from(user).find(({ wrote, name }) => wrote && name === probe.metadata.name) ?? false);
}
