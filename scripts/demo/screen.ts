import { styleText } from 'node:util';
import { startCli } from '../../test/support/cli.ts';
import type { Running } from '../../test/support/processes.ts';
import type { WorkloadState } from './workloads.ts';

function styled(style: 'bold' | 'cyan', text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function heading(text: string): void {
  console.log(`\n${styled('bold', text)}`);
}

/** Starts kube-ebb, showing the command and then its output as it comes. */
export function kubeEbb(args: string[], kubeconfig?: string): Running {
  console.log(styled('cyan', `$ kube-ebb ${args.join(' ')}`));
  return startCli(args, { kubeconfig, onOutput: (text) => process.stdout.write(text) });
}

export function showWorkloads(workloads: WorkloadState[]): void {
  const header = { namespace: 'NAMESPACE', name: 'WORKLOAD', replicas: 'REPLICAS', pods: 'PODS', saved: 'SAVED SIZE' };
  for (const { namespace, name, replicas, pods, saved = '-' } of [header, ...workloads]) {
    console.log(namespace.padEnd(13) + name.padEnd(25) + `${replicas}`.padEnd(11) + `${pods}`.padEnd(7) + saved);
  }
}
