import { readFileSync } from 'node:fs';

/** What the kernel has counted for a process since it started. */
export interface Usage {
  peakMiB: number;
  cpuSeconds: number;
  /** Everything read: the API server's answers as they were on the wire, and at start-up the program's own files. */
  readBytes: number;
}

const TICKS_PER_SECOND = 100;

export const cpuSecondsOf = (pids: number[]): number =>
  pids.reduce((sum, pid) => sum + (usageOf(pid)?.cpuSeconds ?? Number.NaN), 0);

/** Undefined once the process has ended. */
export function usageOf(pid: number): Usage | undefined {
  const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  try {
    const [user, system] = read('stat')
      .replace(/^.*\) /s, '')
      .split(' ')
      .slice(11, 13);
    const readBytes = Number(/rchar: (\d+)/.exec(read('io'))?.[1]);
    const peakKiB = /VmHWM:\s+(\d+)/.exec(read('status'))?.[1];
    if (!peakKiB) return undefined;
    return {
      peakMiB: Number(peakKiB) / 1024,
      cpuSeconds: (Number(user) + Number(system)) / TICKS_PER_SECOND,
      readBytes,
    };
  } catch {
    return undefined;
  }
}
