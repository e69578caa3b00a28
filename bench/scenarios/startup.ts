import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawnSync } from 'node:child_process';
import { dump } from 'js-yaml';
import type { Json } from '../../test/support/api.ts';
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

/** Commands that talk to no cluster. Here the floor is a bare `node -e 0`. */
export async function startup(bench: Bench): Promise<void> {
  const { options, report } = bench;
  const { cluster, size } = await bench.fleet(options.size);
  const stored = async (apiVersion: string, kind: string): Promise<Json[]> =>
    (await cluster.list(apiVersion, kind)).map((object) => ({ apiVersion, kind, ...object }));
  const plan = (form: string, objects: Json[]) => {
    const path = join(scratchFolder(), 'fleet.yaml');
    const text = objects.map((object) => dump(object)).join('---\n');
    writeFileSync(path, text);
    const title = `\`plan -f\` on ${figure(size)} ${form} (${figure(text.length / 1e6)} MB)`;
    return { title, args: ['plan', '-f', path], limit: 60, runs: options.repeats };
  };
  const commands = [
    { title: '`--help`', args: ['--help'], limit: 3, runs: 5 * options.repeats },
    plan('as written', fleetManifests(0, size)),
    plan('as stored', [...(await stored('v1', 'Namespace')), ...(await stored('apps/v1', 'Deployment'))]),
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
