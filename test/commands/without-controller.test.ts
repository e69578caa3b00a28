import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PROJECT_ROOT, runCli } from '../support/cli.ts';
import { installCrds } from '../support/crds.ts';
import { cronJob, deployment, hpa, namespace, statefulSet } from '../support/objects.ts';
import { scratchFolder } from '../support/processes.ts';
import { useCluster } from '../support/use-cluster.ts';
import { json, NIGHT, OFFICE, SCALED_OBJECTS, scaledObject } from './support.ts';

const cluster = useCluster();
const KINDS = '--include-resources=deployments,statefulsets,cronjobs,hpa,scaledobjects';
const SATURDAY = '--at=2099-01-03T12:00:00Z';
const run = (line) => runCli(line.split(' '), cluster);

function requesting(id, options) {
  const object = deployment(id, options);
  object.spec.template.spec.containers[0].resources = { requests: { cpu: '500m', memory: '1Gi' } };
  return object;
}

beforeAll(async () => {
  await installCrds(cluster, [SCALED_OBJECTS]);
  await cluster.createAll([
    namespace('shop', { annotations: OFFICE }),
    requesting('shop/api', { replicas: 3, annotations: { 'downscaler/uptime': 'Mon-Fri 08:00-20:00 Europe/Berlin' } }),
    requesting('shop/queue', { replicas: 4 }),
    scaledObject('shop/queue'),
    requesting('shop/web', { replicas: 2 }),
    hpa('shop/web'),
    requesting('shop/kept', { annotations: { 'downscaler/exclude': 'true' } }),
    namespace('lab', { annotations: NIGHT }),
  ]);
});

test('explain shows each setting with its source, the step that decides, and the week', async () => {
  const { stdout, stderr } = await run(`explain deploy/api -n shop ${SATURDAY}`);
  expect(stderr).toContain('found no published settings');
  expect(stdout).toContain('"Mon-Fri 08:00-20:00 Europe/Berlin" on Deployment api (decides)');
  expect(stdout).toContain('on namespace shop (not used: a nearer setting counts)');
  expect(stdout).toMatch(/→ schedule +outside uptime/);
  expect(stdout).toContain(`Mon 05  ${'·'.repeat(16)}${'█'.repeat(24)}${'·'.repeat(8)}  08:00-20:00`);
  const { items, nextChange } = await json(`explain shop ${SATURDAY}`, cluster);
  expect(nextChange).toBe('2099-01-05T07:00:00Z');
  expect(items.filter(({ differs }) => differs).map(({ name }) => name)).toEqual(['api', 'kept']);
});

test("explain shows a holiday of the example config's calendars, in the steps and in the week", async () => {
  await cluster.create(namespace('team', { labels: { environment: 'development' } }));
  const config = join(PROJECT_ROOT, 'examples/config/config.yaml');
  const { stdout } = await run(`explain ns/team --config=${config} --at=2026-05-01T10:00:00Z`);
  expect(stdout).toMatch(/→ holiday +.*berlin/);
  expect(stdout).toMatch(/Fri +0?1 +·+\n/);
});

test('savings counts a scaled workload once, and an excluded one not at all', async () => {
  const config = join(scratchFolder(), 'config.yaml');
  writeFileSync(config, 'prices: { currency: EUR, coreHour: 0.04, gibHour: 0.01 }\n');
  const podHours = 3 * (168 - 60) + (4 + 2) * (168 - 50);
  expect((await json(`savings -A ${KINDS} ${SATURDAY} --config=${config}`, cluster)).namespaces).toEqual([
    { namespace: 'shop', workloads: 3, uncounted: 0, coreHours: podHours / 2, gibHours: podHours, money: 30.96 },
  ]);
});

test("an override ends by default at the schedule's next change", async () => {
  const { nextChange } = await json('explain deploy/api -n shop', cluster);
  expect((await json('wake deploy/api -n shop --dry-run', cluster)).until).toBe(nextChange);
  expect((await cluster.get(deployment('shop/api'))).metadata.annotations).not.toHaveProperty([
    'downscaler/wake-until',
  ]);
});

test.each([
  ['wake deploy/apo -n shop', 1, 'found no Deployment "apo" in namespace shop; did you mean api?'],
  ['wake -n lab', 1, 'the schedule has no next change'],
  ['explain ns/absent', 1, 'found no namespace "absent"'],
  ['sleep api', 2, 'write it as deploy/api or ns/api'],
  ['wake --for 2', 2, 'a duration with a unit'],
  ['wake --for 2h --until 18:00', 2, 'not both'],
])('`%s` exits %i and says why', async (line, status, message) => {
  const { code, stderr } = await run(line);
  expect([code, stderr]).toEqual([status, expect.stringContaining(message)]);
});

test('completion offers commands, flags, values and names from the cluster', async () => {
  expect((await run('__complete sta')).stdout).toMatch(/^status\t.*\n:4\n$/);
  expect((await run('__complete status --output=y')).stdout).toBe('--output=yaml\n:4\n');
  expect((await run('__complete wake -n sh')).stdout).toBe('shop\n:4\n');
  expect((await run('__complete wake -n shop deploy/w')).stdout).toBe('deploy/web\n:4\n');
});

test('restore wakes every kind in order whatever the scope, and hands back what sleeping took', async () => {
  const labels = { 'kustomize.toolkit.fluxcd.io/name': 'apps' };
  const applied = await cluster.apply(deployment('lab/applied', { replicas: 5, labels }));
  await cluster.createAll([
    cronJob('lab/report'),
    statefulSet('lab/db', { replicas: 2, annotations: { 'downscaler/wake-order': '-1' } }),
    deployment('kube-system/old', { replicas: 0, annotations: { 'downscaler/original-replicas': '7' } }),
  ]);
  expect(
    (await run(`run --once --namespace=lab --publish-settings --grace-period=0 --wave-timeout=1ms ${KINDS}`)).code,
  ).toBe(0);
  expect((await json('status -n lab', cluster)).items.map(({ state }) => state)).toEqual([
    'asleep',
    'asleep',
    'asleep',
  ]);
  expect((await json('status -n kube-system', cluster)).items[0].alerts[0].type).toBe('stranded');

  const planned = await json('restore --dry-run', cluster);
  expect(await cluster.replicas(applied)).toBe(0);
  const { items } = await json('restore --exclude-namespaces=lab', cluster);
  expect(items).toEqual(planned.items);
  expect([items[0].name, items.at(-1).name, items.length]).toEqual(['db', 'report', 4]);
  expect(await cluster.replicas(deployment('kube-system/old'))).toBe(7);
  const { metadata, spec } = await cluster.get(applied);
  expect([spec.replicas, metadata.annotations, metadata.labels]).toEqual([5, undefined, labels]);
  await cluster.apply(deployment('lab/applied', { replicas: 6, labels }));
  expect((await run('restore')).stdout).toBe('Nothing is asleep.\n');
});

test('restore warns of a predecessor, and goes on past what it cannot wake', async () => {
  const rival = deployment('default/scaler');
  rival.spec.template.spec.containers[0].image = 'example.com/py-kube-downscaler:1';
  const sleeper = (name, count) =>
    deployment(`default/${name}`, { replicas: 0, annotations: { 'downscaler/original-replicas': count } });
  await cluster.createAll([rival, sleeper('bad', 'many'), sleeper('good', '2')]);
  const { code, stderr } = await run('restore -n default');
  expect(stderr).toContain('Deployment default/scaler is running');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Deployment default\/bad: .*"many" is not a count/)]);
  expect(await cluster.replicas(deployment('default/good'))).toBe(2);
});
