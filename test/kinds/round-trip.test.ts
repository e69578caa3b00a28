import { beforeAll, describe, expect, test } from 'vitest';
import type { Json } from '../support/api.ts';
import { type CrdName, installCrds } from '../support/crds.ts';
import { CUSTOM_KINDS } from '../support/custom-kinds.ts';
import { eventually } from '../support/eventually.ts';
import { controlledBy, cronJob, job, namespace } from '../support/objects.ts';
import { useCluster } from '../support/use-cluster.ts';
import { CONFIG_CRDS, DAYTIME, essence, pass, versionOf, writeConfig } from './passes.ts';
import { CONFIG_KINDS, NAMESPACE, RESOURCES, SPECIMENS, service } from './specimens.ts';

const cluster = useCluster();
const scheduled = (name: string) => namespace(name, { annotations: { 'downscaler/uptime': DAYTIME } });
const only = (name: string, resources: string) => [`--namespace=${name}`, `--include-resources=${resources}`];

describe('every kind', () => {
  const seen: Record<string, { objects: Json[]; log: string }> = {};

  beforeAll(async () => {
    await installCrds(cluster, [...RESOURCES.filter((name): name is CrdName => name in CUSTOM_KINDS), ...CONFIG_CRDS]);
    await cluster.create(scheduled(NAMESPACE));
    seen.before = { objects: await cluster.createAll(SPECIMENS.map(({ object }) => object)), log: '' };
    const flags = [...only(NAMESPACE, RESOURCES.join()), `--config=${writeConfig({ kinds: CONFIG_KINDS })}`];
    for (const [name, time] of [
      ['evening', 'night'],
      ['midnight', 'night'],
      ['morning', 'day'],
      ['noon', 'day'],
    ] as const) {
      const { stderr } = await pass(cluster, time, flags);
      seen[name] = { objects: await Promise.all(SPECIMENS.map(({ object }) => cluster.get(object))), log: stderr };
    }
  });

  test.each(SPECIMENS)('$name sleeps in one write and comes back as it was', (specimen) => {
    const at = (time: string) => seen[time]?.objects[SPECIMENS.indexOf(specimen)];
    const { name, object, night, marker, says } = specimen;
    expect(at('evening')).toMatchObject(night);
    expect(at('evening').metadata.annotations['downscaler/original-replicas']).toBe(marker);
    expect(seen.evening?.log).toContain(`slept ${object.kind} ${NAMESPACE}/${name} (${says})`);
    expect(at('midnight')).toEqual(at('evening'));
    expect(essence(at('morning'))).toEqual(essence(at('before')));
    expect(at('noon')).toEqual(at('morning'));
  });

  test('costs no warning and no retry', () => {
    for (const { log } of Object.values(seen)) expect(log).not.toMatch(/warn|error|conflict/i);
  });
});

describe('Services', () => {
  const ports = (...nodePorts: number[]) =>
    nodePorts.map((nodePort, index) => ({ name: `p${index}`, port: 80 + index, nodePort }));
  const nodePortsOf = ({ spec }: Json) => spec.ports.map(({ nodePort }: Json) => nodePort);

  test('give up only the node port that was taken overnight, and keep the rest in any order', async () => {
    const kept = {
      loadBalancerClass: 'example.com/balancer',
      externalTrafficPolicy: 'Local',
      loadBalancerSourceRanges: ['192.0.2.0/24'],
    };
    const web = service('ports/web', { spec: { ...kept, ports: ports(30_001, 30_002), healthCheckNodePort: 30_003 } });
    const checked = service('ports/checked', { spec: { ...kept, ports: ports(30_011), healthCheckNodePort: 30_012 } });
    const shuffled = service('ports/shuffled', { spec: { ports: ports(30_021, 30_022) } });
    await cluster.createAll([scheduled('ports'), web, checked, shuffled]);
    await pass(cluster, 'night', only('ports', 'services'));

    const taker = service('default/taker', { spec: { type: 'NodePort', ports: ports(30_001, 30_012) } });
    await eventually(() => cluster.create(taker));
    await cluster.patch(shuffled, { spec: { ports: (await cluster.get(shuffled)).spec.ports.reverse() } });
    await pass(cluster, 'day', only('ports', 'services'));

    const [webNow, checkedNow] = [await cluster.get(web), await cluster.get(checked)];
    expect(webNow.spec).toMatchObject({ type: 'LoadBalancer', ...kept, healthCheckNodePort: 30_003 });
    expect(nodePortsOf(webNow)).toEqual([expect.any(Number), 30_002]);
    expect(checkedNow.spec).toMatchObject({ type: 'LoadBalancer', ...kept, healthCheckNodePort: expect.any(Number) });
    expect(nodePortsOf(checkedNow)).toEqual([30_011]);
    expect(nodePortsOf(await cluster.get(shuffled))).toEqual([30_022, 30_021]);
  });

  test('are split between the two AWS aliases, and only those of type LoadBalancer sleep', async () => {
    const typed = (name: string, type: string) =>
      service(`aws/${name}`, { annotations: { 'service.beta.kubernetes.io/aws-load-balancer-type': type } });
    await cluster.createAll([
      scheduled('aws'),
      typed('nlb', 'NLB'),
      typed('external', 'external'),
      service('aws/classic'),
    ]);
    const others = await cluster.createAll([
      service('aws/node-port', { spec: { type: 'NodePort' } }),
      service('aws/internal', { spec: { type: 'ClusterIP' } }),
      service('aws/alias', { spec: { type: 'ExternalName', externalName: 'db.example.com' } }),
    ]);
    const asleepAfter = async (time: 'day' | 'night', alias: string) => {
      await pass(cluster, time, only('aws', alias));
      const sleepers = await cluster.list('v1', 'Service', 'aws', { labelSelector: 'downscaler/asleep' });
      return sleepers.map(({ metadata }) => metadata.name);
    };
    expect(await asleepAfter('night', 'awsnlbservices')).toEqual(['nlb']);
    expect(await asleepAfter('night', 'awselbservices')).toEqual(['classic', 'external', 'nlb']);
    expect(await asleepAfter('day', 'awselbservices')).toEqual(['nlb']);
    expect(await asleepAfter('day', 'awsnlbservices')).toEqual([]);
    for (const other of others) expect(await versionOf(cluster, other)).toBe(other.metadata.resourceVersion);
  });
});

test("scale-children suspends a CronJob's running Jobs with it, although jobs is not included", async () => {
  const [, parent, plain] = await cluster.createAll([
    scheduled('cron'),
    cronJob('cron/report', { annotations: { 'downscaler/scale-children': 'true' } }),
    cronJob('cron/plain'),
  ]);
  const [running, ...others] = await cluster.createAll([
    job('cron/report-1', { ownerReferences: [controlledBy(parent)] }),
    job('cron/plain-1', { ownerReferences: [controlledBy(plain)] }),
    job('cron/standalone'),
  ]);
  await cluster.kubectl('create', 'job', 'by-hand', '--from=cronjob/report', '--namespace=cron');
  others.push(await cluster.get(job('cron/by-hand')));

  await pass(cluster, 'night', only('cron', 'CronJob'));
  expect((await cluster.get(running)).spec.suspend).toBe(true);
  await pass(cluster, 'day', only('cron', 'cj'));
  for (const object of [parent, running]) expect(essence(await cluster.get(object))).toEqual(essence(object));
  for (const other of others) expect(await versionOf(cluster, other)).toBe(other.metadata.resourceVersion);
});
