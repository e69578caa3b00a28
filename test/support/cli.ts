import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type Finished, type ProcessOptions, Running } from './processes.ts';

export const PROJECT_ROOT = join(import.meta.dirname, '../..');
export const CLI = join(PROJECT_ROOT, 'dist/kube-ebb.js');

export interface CliOptions extends ProcessOptions {
  /** A path, passed as KUBECONFIG. */
  kubeconfig?: string;
  bin?: 'kube-ebb' | 'kubectl-ebb';
}

const started = new Set<Running>();

export function buildCli(): void {
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: PROJECT_ROOT, stdio: 'inherit' });
}

/**
 * Starts the built command in a clean environment. A cluster, a proxy or credentials will do as the options:
 * `startCli(['run'], cluster)`.
 */
export function startCli(args: readonly string[], options: CliOptions = {}): Running {
  const { kubeconfig, bin = 'kube-ebb', env, cwd, input, onOutput } = options;
  const script = join(PROJECT_ROOT, `dist/${bin}.js`);
  // Controllers that run side by side would otherwise warn that the default port is taken.
  const anyPort = args[0] === 'run' && !args.some((arg) => /^--(once|help|health-address)/.test(arg));
  const cli = new Running(process.execPath, [script, ...args, ...(anyPort ? ['--health-address=0'] : [])], {
    cwd,
    input,
    onOutput,
    env: { KUBECONFIG: kubeconfig, ...env },
  });
  started.add(cli);
  void cli.finished.then(() => started.delete(cli));
  return cli;
}

/** Runs the built command to its end, whatever its exit status. */
export function runCli(args: readonly string[], options?: CliOptions): Promise<Finished> {
  return startCli(args, options).finished;
}

/** Kills every command still running, as in `afterEach(stopAllCli)`. */
export async function stopAllCli(): Promise<void> {
  await Promise.all([...started].map((cli) => cli.stop('SIGKILL')));
}
