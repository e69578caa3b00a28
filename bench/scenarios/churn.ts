import { kubeEbb, runOnce } from '../programs.ts';
import { exactly, figure } from '../report.ts';
import { type Bench, turns } from '../scenario.ts';

const UPDATES_PER_SECOND = 100;

/** One pass each way while statuses keep changing, as they do in a busy cluster. */
export async function churn(bench: Bench): Promise<void> {
  const fleet = await bench.fleet(bench.options.churnSize);
  const title = `${figure(fleet.size)} under status churn`;
  const missed = {
    asleep: bench.report.row(`${title}: left awake by one \`--once\``, exactly(0)),
    awake: bench.report.row(`${title}: not back at their own size after another`, exactly(0)),
  };
  const writes = bench.report.row(`${title}: writes that landed`, exactly(2 * fleet.size));
  const rate = bench.report.row(`${title}: status updates a second reached`);

  for (const program of turns(bench, [kubeEbb])) {
    let written = 0;
    for (const state of ['asleep', 'awake'] as const) {
      await fleet.schedule(state);
      const { result, perSecond } = await fleet.underChurn(UPDATES_PER_SECOND, () => runOnce(fleet, program, state));
      written += result.writes;
      rate.add(program, perSecond);
      missed[state].add(program, await fleet.countAndRepair(state));
    }
    writes.add(program, written);
  }
}
