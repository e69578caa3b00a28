import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnSync } from 'node:child_process';
import { dump } from 'js-yaml';
import { CLI } from '../../test/support/cli.ts';
import { scratchFolder } from '../../test/support/processes.ts';
import { fleetManifests, range } from '../manifests.ts';
import { floor, kubeEbb } from '../programs.ts';
import { atMost, figure, median } from '../report.ts';
import type { Bench } from '../scenario.ts';

function milliseconds(...args: string[]): number {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { env: {}, stdio: ['ignore', 'ignore', 'pipe'] });
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}: ${stderr.toString()}`);
  return performance.now() - start;
}

/** Commands that need no cluster. Here the floor is a bare `node -e 0`. */
export async function startup({ options, report }: Bench): Promise<void> {
  const manifests = join(scratchFolder(), 'fleet.yaml');
  writeFileSync(
    manifests,
    fleetManifests(0, options.size)
      .map((object) => dump(object))
      .join('---\n'),
  );
  const commands = [
    { title: '`--help`', args: ['--help'], limit: 3, runs: 5 * options.repeats },
    {
      title: `\`plan -f\` on ${figure(options.size)}`,
      args: ['plan', '-f', manifests],
      limit: 60,
      runs: options.repeats,
    },
  ];
  for (const { title, args, limit, runs } of commands) {
    const time = report.row(`${title}, ms`);
    const ratio = report.row(`${title}, times \`node -e 0\``, atMost(limit));
    for (const _ of range(0, runs)) {
      const bare = median(range(0, 3).map(() => milliseconds('-e', '0')));
      const ours = milliseconds(CLI, ...args);
      time.add(floor, bare);
      time.add(kubeEbb, ours);
      ratio.add(kubeEbb, ours / bare);
    }
  }
}
