import { expect, it } from 'vitest';
import { useCluster } from '../support/use-cluster.ts';
import { Dice } from './dice.ts';
import { FAULT_NAMES, type FaultName } from './faults.ts';
import { runTrial } from './trial.ts';

const cluster = useCluster({ audit: true });
const seed = process.env.SEED ?? '1';
const MILD: FaultName[] = ['answer 500', 'drop the answers to writes', 'cut requests', 'answer 429'];

it('loses no size, leaves no state and has one writer at a time, through every kind of fault', async () => {
  const rounds = [new Dice(seed).shuffled(FAULT_NAMES)];
  const { broken, writes, otherWrites, handovers } = await runTrial(cluster, { name: 'all', seed, rounds });
  expect(broken).toEqual({ lostSizes: [], unsettled: [], outOfTurn: [] });
  expect(writes).toBeGreaterThan(100);
  expect(otherWrites).toBeGreaterThan(10);
  expect(handovers).toBeGreaterThan(1);
}, 400_000);

it('finds lost sizes when the proxy strips the guards from the patches', async () => {
  const rounds = [[...MILD, ...MILD, ...MILD, ...MILD]];
  const { broken } = await runTrial(cluster, { name: 'unguarded', seed, rounds, without: 'guards' });
  expect(broken.lostSizes).not.toEqual([]);
});

it('finds two writers, who still lose nothing, when each replica has a Lease of its own', async () => {
  const { broken } = await runTrial(cluster, { name: 'unelected', seed, rounds: [MILD], without: 'election' });
  expect(broken.outOfTurn).not.toEqual([]);
  expect(broken).toMatchObject({ lostSizes: [], unsettled: [] });
});
