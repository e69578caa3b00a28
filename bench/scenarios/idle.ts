import { setTimeout as sleep } from 'node:timers/promises';
import { kubeEbb, whileRunning } from '../programs.ts';
import { atMost, BELOW_PEERS, exactly, figure, HUNDREDTH_OF_PEERS } from '../report.ts';
import type { Bench } from '../scenario.ts';
import { Traffic } from '../traffic.ts';

/** What it costs to have nothing to do, start-up aside. Nobody writes, so all programs can run at once. */
export async function idle(bench: Bench): Promise<void> {
  const { options, report } = bench;
  const { cluster, size } = await bench.fleet(options.size);
  const title = `${options.idle} idle seconds at ${figure(size)}`;
  const lists = report.row(`${title}: lists`, exactly(0));
  const requests = report.row(`${title}: requests other than watches`, exactly(0));
  const bytes = report.row(`${title}: KB read`, HUNDREDTH_OF_PEERS);
  const cpu = report.row(`${title}: CPU seconds`, HUNDREDTH_OF_PEERS);
  const memory = report.row(`${title}: peak MiB`, atMost(130), BELOW_PEERS);

  await whileRunning(cluster, [kubeEbb, ...bench.peers], async (...running) => {
    const traffic = new Traffic(cluster);
    const started = running.map((run) => ({ run, before: run.usage() }));
    await sleep(options.idle * 1000);
    for (const { run, before } of started) {
      const { program } = run;
      const after = run.usage();
      const verbs = traffic.from(program.name).map(({ verb }) => verb);
      lists.add(program, verbs.filter((verb) => verb === 'list').length);
      requests.add(program, verbs.filter((verb) => verb !== 'watch').length);
      bytes.add(program, (after.readBytes - before.readBytes) / 1000);
      cpu.add(program, after.cpuSeconds - before.cpuSeconds);
      memory.add(program, after.peakMiB);
    }
  });
}
