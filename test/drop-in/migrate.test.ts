import { expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import { cronJob, deployment, hpa, manifest } from '../support/objects.ts';
import { ours } from '../support/scene.ts';

const MONDAY = '2026-03-02T12:00:00Z';
const NIGHTS = { downtime: 'Mon-Fri 20:00-08:00 UTC' };
const DOWN = { downtime: 'always' };

const app = (name, own) => deployment(`shop/${name}`, { replicas: 3, annotations: ours(own) });

function migrate(tool, objects, args: string[] = [], env = {}) {
  const input = objects.map((object) => JSON.stringify(object)).join('\n---\n');
  return runCli(['migrate', '--from', tool, '-f', '-', '--at', MONDAY, ...args], { input, env });
}

async function report(tool, objects, args: string[] = [], env = {}) {
  const data = JSON.parse((await migrate(tool, objects, [...args, '-ojson'], env)).stdout);
  return {
    ...data,
    changes: data.items.map(({ name, change, keptByDialect }) => `${name} ${change}${keptByDialect ? ' kept' : ''}`),
    unread: data.settings.map(({ name, key, was }) => `${name} ${key} ${was}`),
  };
}

it('from py, lists what changes, whether the dialect prevents it, and what had no effect', async () => {
  const { changes, unread, items } = await report(
    'py',
    [
      app('same', { uptime: 'Mon-Fri 08:00-18:00 Europe/Berlin' }),
      app('nights', NIGHTS),
      app('typed', { downtime: 'Sat 8am-6pm UTC' }),
      app('forced', { 'force-downtime': 'true' }),
      app('sized', { ...DOWN, 'downscale-replicas': '1' }),
      app('until', { ...DOWN, 'exclude-until': '2026-03-03T00:00:00+01:00' }),
      app('target', {}),
      hpa('shop/target', { annotations: ours(DOWN) }),
      cronJob('shop/cron', { annotations: ours({ ...DOWN, 'downtime-replicas': '1' }) }),
    ],
    ['--include-resources=deployments,cronjobs', '--interval=60'],
  );
  expect(changes).toEqual([
    'cron asleep',
    'forced asleep',
    'nights asleep kept',
    'sized size',
    'target asleep',
    'typed asleep',
    'until awake',
  ]);
  expect(unread).toEqual([
    'forced downscaler/force-downtime ignored',
    'sized downscaler/downscale-replicas ignored',
    'typed downscaler/downtime refused',
    'until downscaler/exclude-until ignored',
  ]);
  expect(items[2].differences[0]).toMatchObject({
    from: '2026-03-02T20:00:00Z',
    until: '2026-03-03T08:00:00Z',
    before: { state: '3', asleep: false },
    after: { state: '0', asleep: true, reason: 'inside downtime set on Deployment nights' },
  });
});

it('from go, covers patterns, refused pairs, unset counts and variables', async () => {
  const { changes, unread } = await report(
    'go',
    [
      app('same', NIGHTS),
      app('db-eu', DOWN),
      app('pair', { ...DOWN, uptime: 'always' }),
      app('lower', { downtime: 'Mon-Fri 20:00-22:00 europe/berlin' }),
      manifest('argoproj.io/v1alpha1', 'Rollout', 'shop/unset', {}, { annotations: ours(DOWN) }),
    ],
    ['--exclude-deployments=db', '--include-resources=deployments,rollouts'],
    { GRACE_PERIOD: '60' },
  );
  expect(changes).toEqual(['db-eu asleep kept', 'lower asleep', 'pair asleep', 'unset asleep']);
  expect(unread).toEqual([
    'null GRACE_PERIOD ignored',
    'lower downscaler/downtime refused',
    'pair downscaler/downtime refused',
  ]);
});

it('prints a table, and the command that deletes a job policy', async () => {
  const policy = manifest('kyverno.io/v1', 'Policy', 'shop/kube-downscaler-jobs-policy', {});
  const { code, stdout } = await migrate('py', [app('nights', NIGHTS), policy]);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /shop +deployment\/nights +3 +0 +2026-03-02T20:00:00Z +12h \(\+5 more\) +as py +native: inside/,
  );
  expect(stdout).toContain('kubectl delete policies.kyverno.io kube-downscaler-jobs-policy -n shop\n');
});

it('says so when nothing differs, and needs --from', async () => {
  expect((await migrate('go', [app('nights', NIGHTS)])).stdout).toContain('every object as GoKubeDownscaler does');
  expect(await runCli(['migrate'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--from py or --from go'),
  });
});
