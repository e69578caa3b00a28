import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { PROJECT_ROOT, runCli, startCli } from '../support/cli.ts';
import { installCrds } from '../support/crds.ts';
import { eventually } from '../support/eventually.ts';
import { deployment, manifest, namespace, statefulSet } from '../support/objects.ts';
import { scratchFolder } from '../support/processes.ts';
import { useCluster } from '../support/use-cluster.ts';
import { json, NIGHT, SCALED_OBJECTS, scaledObject } from './support.ts';

const cluster = useCluster({ controllers: ['clusterrole-aggregation'] });
const PUBLISHED = '/api/v1/namespaces/kube-public/configmaps/kube-ebb-settings.ops.ebb';
const [api, web, db] = [
  deployment('shop/api', { replicas: 3 }),
  deployment('shop/web', { replicas: 2 }),
  statefulSet('shop/db'),
];
let developer;
let controller;

const run = (line, as = developer) => runCli(line.split(' '), as);
const annotationsOf = async (target) => (await cluster.get(target)).metadata.annotations ?? {};
const hasSize = (target, size) => eventually(async () => expect(await cluster.replicas(target)).toBe(size));

beforeAll(async () => {
  await installCrds(cluster, [SCALED_OBJECTS]);
  await cluster.createAll([namespace('ops'), namespace('shop'), namespace('lab'), api, web, db]);
  const chart = await cluster.helm(
    'template',
    'ebb',
    join(PROJECT_ROOT, 'chart'),
    '-n',
    'ops',
    '--set=replicaCount=2',
    '--set=includedResources={deployments,statefulsets,scaledobjects}',
  );
  const rendered = join(scratchFolder(), 'chart.yaml');
  writeFileSync(rendered, chart);
  await cluster.kubectl('apply', '-f', rendered);
  const [{ spec }] = await cluster.list('apps/v1', 'Deployment', 'ops');
  const { serviceAccountName, containers } = spec.template.spec;
  const args = containers[0].args.filter((arg) => !/metrics|health/.test(arg));
  const extra = ['--default-downtime=always', '--grace-period=0', '--health-address=127.0.0.1:0'];
  controller = startCli([...args, ...extra], await cluster.tokenFor('ops', serviceAccountName));

  await cluster.create(manifest('v1', 'ServiceAccount', 'shop/dev'));
  await cluster.kubectl(
    'create',
    'rolebinding',
    'dev',
    '-n',
    'shop',
    '--clusterrole=edit',
    '--serviceaccount=shop:dev',
  );
  developer = await cluster.tokenFor('shop', 'dev');
  await eventually(async () => (await cluster.get(PUBLISHED)).data['settings.json']);
  await Promise.all([api, web, db].map((one) => hasSize(one, 0)));
  await eventually(async () => (await run('status')).code === 0);
}, 240_000);

describe('a developer with the edit role', () => {
  test("sees what the controller sees, unless a flag says otherwise, with the chart's RBAC", async () => {
    const { items } = await json('status', developer);
    expect(items.map(({ name, state, size, savedSize }) => [name, state, size, savedSize])).toEqual([
      ['api', 'asleep', '0', '3'],
      ['web', 'asleep', '0', '2'],
      ['db', 'asleep', '0', '1'],
    ]);
    expect(items[0]).toMatchObject({ reason: 'inside downtime set by --default-downtime', alerts: [] });
    expect((await json('plan --default-downtime=never', developer)).items[2]).toMatchObject({
      name: 'db',
      action: 'wake',
    });
  });

  test("cannot pass off a ConfigMap as the controller's", async () => {
    const settings = (await cluster.get(PUBLISHED)).data['settings.json'].replace('"always"', '"never"');
    const metadata = { namespace: 'shop', name: 'kube-ebb-settings.a', labels: { 'downscaler/settings': 'true' } };
    const forged = await cluster.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata,
      data: { 'settings.json': settings },
    });
    for (const where of ['-A', '-n shop']) {
      expect((await json(`status deploy/api ${where}`, cluster)).items[0].wanted).toBe('asleep');
    }
    await cluster.delete(forged);
  });

  test('wakes a workload, waits for its pods, and resumes', async () => {
    const wake = startCli('wake deploy/api --for 2h --wait'.split(' '), developer);
    await wake.waitForLine('deployment/api: 0 of 3 ready');
    const { metadata } = await cluster.get(api);
    const hours = (Date.parse(metadata.annotations['downscaler/wake-until']) - Date.now()) / 3_600_000;
    expect(hours).toBeCloseTo(2, 1);
    await cluster.patch(
      api,
      { status: { observedGeneration: metadata.generation, replicas: 3, readyReplicas: 3 } },
      'status',
    );
    expect(await wake.finished).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('deployment/api: awake until'),
    });
    expect((await run('resume deploy/api')).stdout).toBe('deployment/api: back on schedule\n');
    await hasSize(api, 0);
  });

  test('wakes a namespace through its workloads, and each wish clears the other', async () => {
    expect(await json('wake --for 1h', developer)).toMatchObject({
      fellBack: true,
      changed: ['Deployment shop/api', 'Deployment shop/web', 'StatefulSet shop/db'],
    });
    await hasSize(db, 1);
    expect((await json('sleep -n shop --for 1h', cluster)).changed).toContain('Namespace shop');
    expect(await annotationsOf(db)).not.toHaveProperty(['downscaler/wake-until']);
    await hasSize(db, 0);
    const refused = await run('resume');
    expect([refused.code, refused.stderr]).toEqual([
      1,
      expect.stringMatching(/will not resume: sleep-until .* on namespace shop/),
    ]);
    await json('resume ns/shop', cluster);
  });

  test('wakes a Deployment that KEDA scales, without any right to the ScaledObject', async () => {
    const scaler = await cluster.create(scaledObject('shop/queue'));
    await cluster.create(deployment('shop/queue', { replicas: 4 }));
    const pause = async () => (await annotationsOf(scaler))['autoscaling.keda.sh/paused-replicas'];
    await eventually(async () => (await pause()) === '0');
    expect((await json('wake deploy/queue --for 1h', developer)).changed).toEqual(['Deployment shop/queue']);
    await eventually(async () => (await pause()) === undefined);
  });

  test('is told what outranks a wish, and nothing is written', async () => {
    const kept = await cluster.create(deployment('shop/kept', { annotations: { 'downscaler/exclude': 'true' } }));
    const { code, stderr } = await run('sleep deploy/kept --for 1h');
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining('will not sleep: excluded by exclude set on Deployment kept'),
    ]);
    expect(await annotationsOf(kept)).toEqual({ 'downscaler/exclude': 'true' });
  });
});

test('the controller removes an expired override, unless a manifest declares it', async () => {
  const expired = { ...NIGHT, 'downscaler/wake-until': '2020-01-01T00:00:00Z' };
  const declared = await cluster.apply(deployment('lab/declared', { annotations: expired }));
  await hasSize(declared, 0);
  const typed = await cluster.create(deployment('lab/typed', { annotations: expired }));
  await eventually(async () => expect(await annotationsOf(typed)).not.toHaveProperty(['downscaler/wake-until']));
  expect(await annotationsOf(declared)).toHaveProperty(['downscaler/wake-until']);
});

test('only a change is published, such as a contested workload, which status --watch and status then show', async () => {
  const { metadata } = await cluster.get(PUBLISHED);
  const watch = startCli(['status', '--watch', '-n', 'lab'], cluster);
  await watch.waitForLine('deployment/typed');
  const fought = await cluster.create(deployment('lab/fought', { replicas: 2 }));
  await watch.waitForLine(/deployment\/fought +asleep +0 +2/);
  expect((await watch.stop('SIGINT')).code).toBe(0);
  expect((await cluster.get(PUBLISHED)).metadata.resourceVersion).toBe(metadata.resourceVersion);
  for (let round = 0; round < 3; round++) {
    await hasSize(fought, 0);
    await cluster.patch(fought, { spec: { replicas: 2 } });
  }
  await eventually(async () => expect((await cluster.get(PUBLISHED)).data['settings.json']).toContain('lab/fought'));
  expect((await run('status -n lab', cluster)).stdout).toMatch(/deployment\/fought +awake,contested/);
});

test('restore warns while the controller runs, and wake warns once it has stopped', async () => {
  expect((await run('restore --dry-run')).stderr).toContain('the controller of instance ops/ebb is running');
  await controller.stop('SIGTERM');
  const { code, stderr } = await run('wake deploy/web --for 1h --timeout 1s');
  expect(stderr).toContain('the controller of instance ops/ebb is not running');
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining('gave up on deployment/web after 1s: waiting for the controller'),
  ]);
});
