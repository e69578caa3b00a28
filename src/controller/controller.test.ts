import { expect, test } from 'vitest';
import { inventoryOf, policyWith } from '../../test/kinds/rehearsal.ts';
import { deployment } from '../../test/support/objects.ts';
import { Controller } from './controller.ts';

test.each(['decision', 'subscriber'])('an exception in a %s stays with its workload', async (where) => {
  const inventory = inventoryOf([deployment('shop/odd'), deployment('shop/api')]);
  inventory.putNamespace('shop', {});
  const failOn = (name: string) => {
    if (name === 'odd') throw new Error('boom');
    return undefined;
  };
  const [faults, due] = [[], []];
  const options = { dryRun: true, intervalMs: 30_000, concurrency: 1, onFault: (message) => faults.push(message) };
  const policy = policyWith({ flags: { uptime: 'never' } });
  const controller = new Controller({ inventory } as never, undefined as never, policy, options as never);
  if (where === 'decision') inventory.unreadable = ({ name }) => failOn(name);
  else controller.subscribe((outcome) => 'workload' in outcome && failOn(outcome.workload.name));
  controller.subscribe(({ type, key }) => type === 'dry-run' && due.push(key));

  controller.start();
  await controller.settled();
  controller.revisitAll();
  await controller.settled();
  await controller.stop();
  expect(due).toContain('deployments.apps/shop/api');
  expect(faults).toEqual([expect.stringMatching(/deployments.apps\/shop\/odd.*boom/)]);
});
