import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { post, reviewOf, startWebhook, tlsFlags } from '../../test/webhook/support.ts';
import { idOf, range } from '../manifests.ts';
import { kubeEbb } from '../programs.ts';
import { figure, percentile, under } from '../report.ts';
import type { Bench } from '../scenario.ts';
import { usageOf } from '../usage.ts';

const PER_SECOND = 200;
const SECONDS = 15;
const WARM_UP_SECONDS = 3;
const DISTINCT_OBJECTS = 200;

/**
 * The round trip of reviews of updates at night, each of which gets a patch and a warning. They are sent on a fixed
 * schedule, whether or not earlier ones have been answered, so a stall shows in every review that it delays.
 */
export async function webhook(bench: Bench): Promise<void> {
  const fleet = await bench.fleet(bench.options.size);
  const { cluster, size } = fleet;
  await fleet.schedule('asleep');
  const bodies: string[] = [];
  for (const index of range(0, DISTINCT_OBJECTS)) {
    const oldObject = await cluster.get(
      `/apis/apps/v1/namespaces/${idOf((index * 7919) % size).replace('/', '/deployments/')}`,
    );
    const object = { ...oldObject, spec: { ...oldObject.spec, minReadySeconds: 5 } };
    bodies.push(JSON.stringify(reviewOf(object, { operation: 'UPDATE', oldObject })));
  }
  const server = await startWebhook(tlsFlags(await cluster.authority.issue('webhook')), cluster);
  const agent = new Agent({ keepAlive: true, maxSockets: 16 });

  async function roundTrips(seconds: number): Promise<number[]> {
    const start = performance.now();
    const trips: Promise<{ answer: string; ms: number }>[] = [];
    for (const turn of range(0, seconds * PER_SECOND)) {
      const early = start + (turn * 1000) / PER_SECOND - performance.now();
      if (early > 0) await sleep(early);
      const sentAt = performance.now();
      const trip = post(server.url, cluster.ca, bodies[turn % bodies.length], { agent });
      trips.push(trip.then(({ answer }) => ({ answer, ms: performance.now() - sentAt })));
    }
    const results = await Promise.all(trips);
    const unpatched = results.find(({ answer }) => !answer.includes('"patch"'));
    if (unpatched) throw new Error(`a review got no patch: ${unpatched.answer}`);
    return results.map(({ ms }) => ms);
  }

  try {
    await server.ready();
    await roundTrips(WARM_UP_SECONDS);
    const title = `Webhook at ${PER_SECOND} reviews a second, ${figure(size)} cached`;
    const [median, tail] = [bench.report.row(`${title}: median ms`), bench.report.row(`${title}: p99 ms`, under(10))];
    const cpu = bench.report.row(`${title}: CPU ms a review`);
    const cpuMs = (): number => (usageOf(server.cli.pid)?.cpuSeconds ?? Number.NaN) * 1000;
    for (const _ of range(0, bench.options.repeats)) {
      const before = cpuMs();
      const samples = await roundTrips(SECONDS);
      cpu.add(kubeEbb, (cpuMs() - before) / samples.length);
      median.add(kubeEbb, percentile(samples, 0.5));
      tail.add(kubeEbb, percentile(samples, 0.99));
    }
    bench.report.row(`${title}: peak MiB`).add(kubeEbb, usageOf(server.cli.pid)?.peakMiB ?? Number.NaN);
  } finally {
    agent.destroy();
    await server.cli.stop('SIGKILL');
    await fleet.schedule('awake');
  }
}
