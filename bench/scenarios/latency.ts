import { range } from '../manifests.ts';
import { withProbes } from '../probes.ts';
import { kubeEbb, whileRunning } from '../programs.ts';
import { figure, percentile, under } from '../report.ts';
import type { Bench } from '../scenario.ts';

/** How soon one workload is written to after its boundary, or after a change to its annotation, in a quiet cluster. */
export async function latency(bench: Bench): Promise<void> {
  const { cluster, size } = await bench.fleet(bench.options.size);
  const delays = { Boundary: [] as number[], Annotation: [] as number[] };
  await withProbes(cluster, (probes) =>
    whileRunning(cluster, [kubeEbb], async () => {
      for (const _ of range(0, bench.options.repeats)) {
        delays.Boundary.push(...(await probes.timeBoundaries()));
        delays.Annotation.push(...(await probes.timeAnnotations()));
      }
    }),
  );
  for (const [cause, samples] of Object.entries(delays)) {
    const row = bench.report.row(`${cause} to write, ${figure(size)} watched: p99 ms of ${samples.length}`, under(100));
    row.add(kubeEbb, percentile(samples, 0.99));
  }
}
