import { setTimeout as sleep } from 'node:timers/promises';
import { startCli, stopAllCli } from '../../test/support/cli.ts';
import { eventually } from '../../test/support/eventually.ts';
import { deployment, namespace } from '../../test/support/objects.ts';
import { range } from '../manifests.ts';
import { kubeEbb } from '../programs.ts';
import { atMost, figure } from '../report.ts';
import type { Bench } from '../scenario.ts';

const RETRY_MS = 2000;
const TARGET_SECONDS = { SIGTERM: 1, SIGKILL: 17 };

/** From the signal that ends the leader until its standby has written, with the default timings. */
export async function takeover(bench: Bench): Promise<void> {
  const { cluster, size } = await bench.fleet(bench.options.size);
  const [, probe] = await cluster.createAll([namespace('takeover'), deployment('takeover/probe')]);
  const start = () => startCli(['run', '--grace-period=0', '--leader-election'], cluster);
  let leader = start();
  try {
    await leader.waitForLine('leading');
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      const title = `${signal} to the standby's first write, ${figure(size)} watched: seconds`;
      const row = bench.report.row(title, atMost(TARGET_SECONDS[signal]));
      for (const _ of range(0, bench.options.repeats)) {
        const standby = start();
        await standby.waitForLine('watching');
        // The signal falls anywhere between two renewals.
        await sleep(RETRY_MS * (1 + Math.random()));
        const before = await cluster.replicas(probe);
        const signalledAt = performance.now();
        await leader.stop(signal);
        await cluster.annotate(probe, { 'downscaler/downtime': before === 0 ? 'never' : 'always' });
        await eventually(async () => (await cluster.replicas(probe)) !== before, { interval: 10 });
        row.add(kubeEbb, (performance.now() - signalledAt) / 1000);
        leader = standby;
      }
    }
  } finally {
    await stopAllCli();
    await cluster.delete(probe);
  }
}
