import { beforeAll, expect, test } from 'vitest';
import { runCli } from './support/cli.ts';
import { deployment, manifest, namespace } from './support/objects.ts';
import { useCluster } from './support/use-cluster.ts';

const cluster = useCluster();

beforeAll(async () => {
  await cluster.create(namespace('shop', { annotations: { 'downscaler/downtime': 'always' } }));
  await cluster.create(namespace('empty', { annotations: { 'downscaler/uptime': 'often' } }));
  await cluster.create(deployment('shop/api', { replicas: 3 }));
  await cluster.create(deployment('default/web'));
});

async function actions(...args) {
  const { code, stdout, stderr } = await runCli(['plan', '-ojson', ...args], cluster);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^warning: found no published settings.*\n$/)]);
  return JSON.parse(stdout).items.map(({ name, wanted, action }) => `${name} ${wanted} ${action}`);
}

test("plan looks at the context's namespace, at that of -n, or at all, and writes nothing", async () => {
  expect(await actions()).toEqual(['web awake none']);
  expect(await actions('-n', 'shop')).toEqual(['api asleep none']);
  expect(await actions('-A', '--at=+16m')).toEqual(['web awake none', 'api asleep sleep']);
  expect(await cluster.replicas(deployment('shop/api'))).toBe(3);
});

test('lint finds a bad setting on an empty namespace, and an exclusion that matches nothing', async () => {
  const { code, stdout } = await runCli(['lint', '-A', '--exclude-namespaces=shpo'], cluster);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^error: Namespace empty: downscaler\/uptime: .*often/m);
  expect(stdout).toContain('warning: --exclude-namespaces: "shpo" matches nothing');
});

test('a namespace that does not exist is named', async () => {
  expect((await runCli(['plan', '-n', 'absent'], cluster)).stderr).toContain('nothing is in scope in namespace absent');
});

test('a missing permission is one line that gives the rule', async () => {
  await cluster.create(manifest('v1', 'ServiceAccount', 'default/nobody'));
  const { code, stderr } = await runCli(['plan', '-A'], await cluster.tokenFor('default', 'nobody'));
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*nobody may not list deployments.*verbs.*\n$/)]);
});
