import { setTimeout as sleep } from 'node:timers/promises';
import { range } from '../manifests.ts';
import { kubeEbb, whileRunning } from '../programs.ts';
import { figure, under } from '../report.ts';
import type { Bench } from '../scenario.ts';

const UPDATES_PER_SECOND = 200;
const SECONDS = 15;

/** What it costs to watch changes that do not matter. */
export async function statusUpdates(bench: Bench): Promise<void> {
  const fleet = await bench.fleet(bench.options.size);
  const title = `${UPDATES_PER_SECOND} status updates a second at ${figure(fleet.size)}`;
  const cpu = bench.report.row(`${title}: % of a core`, under(10));
  const rate = bench.report.row(`${title}: rate reached`);
  await whileRunning(fleet.cluster, [kubeEbb], async (run) => {
    for (const _ of range(0, bench.options.repeats)) {
      const { result, perSecond } = await fleet.underChurn(UPDATES_PER_SECOND, async () => {
        const before = run.usage().cpuSeconds;
        await sleep(SECONDS * 1000);
        return run.usage().cpuSeconds - before;
      });
      cpu.add(kubeEbb, (100 * result) / SECONDS);
      rate.add(kubeEbb, perSecond);
    }
  });
}
