import type { Fleet } from './fleet.ts';
import type { Options } from './options.ts';
import type { Program } from './programs.ts';
import type { Report } from './report.ts';

export interface Bench {
  options: Options;
  report: Report;
  /** The peers that take part in this scenario. */
  peers: Program[];
  /** The cluster's Deployments, grown to this many. */
  fleet(size: number): Promise<Fleet>;
  /** Median seconds of one pass at `options.size`, by program, once the `pass` scenario has run. */
  passSeconds: Map<string, number>;
}

export type Scenario = (bench: Bench) => Promise<void>;

/** Whose turn it is, repeat after repeat. The order rotates, so that nobody always has the coldest server. */
export function turns({ options, peers }: Bench, ours: Program[]): Program[] {
  return Array.from({ length: options.repeats }).flatMap((_, repeat) => {
    const programs = repeat < options.peerRepeats ? [...ours, ...peers] : ours;
    const first = repeat % programs.length;
    return [...programs.slice(first), ...programs.slice(0, first)];
  });
}
