import { kubeEbb, Measured } from '../programs.ts';
import { atMost, exactly, figure } from '../report.ts';
import type { Bench } from '../scenario.ts';

/** The hardest case for memory, run once: the controller starts at night and must put a large fleet to sleep. */
export async function large(bench: Bench): Promise<void> {
  const { options, report } = bench;
  const fleet = await bench.fleet(options.largeSize);
  await fleet.schedule('asleep');
  const run = new Measured(kubeEbb, fleet.cluster);
  await run.wrote(fleet.size);
  const { peakMiB } = run.usage();
  await run.process.stop('SIGKILL');
  const lastWrite = run.traffic.fleetWrites(kubeEbb.name).at(-1)?.answered ?? Number.NaN;
  const seconds = (lastWrite - run.startedAt) / 1000;

  const title = `Start and sleep ${figure(fleet.size)}`;
  report.row(`${title}: peak MiB`, atMost(256)).add(kubeEbb, peakMiB);
  report.row(`${title}: seconds`).add(kubeEbb, seconds);
  const passSeconds = bench.passSeconds.get(kubeEbb.name);
  if (passSeconds) {
    const growth = report.row(`${title}: time per Deployment, as a multiple of that at ${figure(options.size)}`);
    growth.add(kubeEbb, seconds / fleet.size / (passSeconds / options.size));
  }
  report.row(`${title}: left at the wrong size`, exactly(0)).add(kubeEbb, await fleet.countAndRepair('asleep'));
}
