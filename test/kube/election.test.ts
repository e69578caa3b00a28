import { describe, expect, it, onTestFinished } from 'vitest';
import type { KubeClient } from '../../src/kube/client.ts';
import { Election, type ElectionOptions } from '../../src/kube/election.ts';
import { type EventRecord, EventRecorder } from '../../src/kube/events.ts';
import { eventually } from '../support/eventually.ts';
import { deployment, manifest, namespace } from '../support/objects.ts';
import { Running } from '../support/processes.ts';
import { useCluster } from '../support/use-cluster.ts';
import { connect, connectThroughProxy, DEPLOYMENTS, NAMESPACES } from './clients.ts';

const cluster = useCluster();
const SHORT = { leaseMs: 2000, renewDeadlineMs: 1500, retryMs: 100 };
const LONG = { leaseMs: 600_000, renewDeadlineMs: 400_000, retryMs: 100 };
const lease = (name: string, spec?: object) => manifest('coordination.k8s.io/v1', 'Lease', `default/${name}`, spec);
const specOf = async (name: string) => (await cluster.get(lease(name))).spec;

function candidate(client: KubeClient, name: string, identity: string, timings: Partial<ElectionOptions> = {}) {
  const log: string[] = [];
  const events = {
    leading: () => log.push('leading'),
    lost: (reason: string) => log.push(`lost: ${reason}`),
    problem: (error: Error) => log.push(`problem: ${error.message}`),
  };
  const election = new Election(client, { namespace: 'default', name, identity, ...LONG, ...timings }, events);
  onTestFinished(() => {
    client.close();
    return election.stop();
  });
  election.start();
  return { election, log, leads: () => eventually(() => election.isLeader(), { interval: 10 }) };
}

describe('leader election', () => {
  it('elects one of several, even of one identity, and renews past the rate limit', async () => {
    const client = await connect(cluster.kubeconfig, { qps: 0.001, burst: 1 });
    const all = ['a', 'a', 'b'].map((identity) => candidate(client, 'one', identity));
    const first = await eventually(() => specOf('one'));
    const renewals = new Set<string>();
    await eventually(async () => renewals.add((await specOf('one')).renewTime).size > 3);
    expect(all.flatMap(({ log }) => log)).toEqual(['leading']);
    expect(await specOf('one')).toEqual({ ...first, renewTime: expect.any(String), leaseTransitions: 0 });
  });

  it('hands over on release through the watch, without waiting for a retry', async () => {
    const leader = candidate(await connect(cluster.kubeconfig), 'release', 'a');
    await leader.leads();
    const { client, proxy } = await connectThroughProxy(cluster);
    const standby = candidate(client, 'release', 'b', { retryMs: 300_000 });
    await eventually(() => proxy.requests.some(({ isWatch, responseBytes }) => isWatch && responseBytes > 0));
    const stopped = leader.election.stop();
    expect(leader.election.isLeader()).toBe(false);
    await stopped;
    await standby.leads();
    expect(await specOf('release')).toMatchObject({ holderIdentity: 'b', leaseTransitions: 1 });
    expect([leader.log, standby.log]).toEqual([['leading'], ['leading']]);
    expect(proxy.requests.filter(({ isWatch }) => isWatch)).toHaveLength(1);
  });

  it('waits a full duration on a record however old, and needs no watch', async () => {
    const renewTime = '2001-01-01T00:00:00.000000Z';
    await cluster.create(lease('old', { holderIdentity: 'dead', leaseDurationSeconds: 1, renewTime }));
    const rules = [{ apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get', 'update'] }];
    const client = await connect((await cluster.serviceAccount('no-watch', rules)).kubeconfig);
    const startedAt = performance.now();
    const { leads, log } = candidate(client, 'old', 'a');
    await leads();
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(1000);
    expect(log).toEqual(['leading']);
  });

  it('steps down before a standby can take over, and returns as a standby', async () => {
    const { client, proxy } = await connectThroughProxy(cluster);
    const first = candidate(client, 'cut-off', 'a', SHORT);
    await first.leads();
    proxy.hook = () => 'stall';
    const second = candidate(await connect(cluster.kubeconfig), 'cut-off', 'b');
    await second.leads();
    expect(first.election.isLeader()).toBe(false);
    expect(first.log).toContain('lost: the Lease could not be renewed within 1.5 s');
    proxy.hook = undefined;
    await second.election.stop();
    await first.leads();
  });

  it('knows after a freeze that it no longer leads, before any timer has run', async () => {
    const { election, log, leads } = candidate(await connect(cluster.kubeconfig), 'frozen', 'a', SHORT);
    await leads();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SHORT.renewDeadlineMs + 10);
    expect(election.isLeader()).toBe(false);
    await leads();
    expect(log.filter((line) => !line.startsWith('problem')).slice(-2)).toEqual([
      expect.stringMatching(/^lost/),
      'leading',
    ]);
  });

  it('keeps leading through a lost answer and a deleted Lease, and yields to a new holder', async () => {
    const { client, proxy } = await connectThroughProxy(cluster);
    const leader = candidate(client, 'rough', 'a');
    await leader.leads();
    const standby = await connectThroughProxy(cluster);
    const other = candidate(standby.client, 'rough', 'b', { retryMs: 10 });
    await eventually(() => standby.proxy.requests.length > 1);
    proxy.hook = () => {
      proxy.hook = undefined;
      return 'drop-answer';
    };
    await eventually(() => leader.log.length === 2);
    await cluster.delete(lease('rough'));
    expect(await eventually(() => specOf('rough'))).toMatchObject({ holderIdentity: 'a' });
    await cluster.patch(lease('rough'), { spec: { holderIdentity: 'c' } });
    await eventually(() => !leader.election.isLeader());
    await leader.election.stop();
    expect(leader.log).toEqual([
      'leading',
      expect.stringMatching(/^problem: Lost/),
      'lost: the Lease is now held by c',
    ]);
    expect([other.log, (await specOf('rough')).holderIdentity]).toEqual([[], 'c']);
  });

  it('reports a missing permission once, with the rule to add', async () => {
    const { client, proxy } = await connectThroughProxy(cluster, await cluster.serviceAccount('powerless', []));
    const { log } = candidate(client, 'forbidden', 'a', { retryMs: 10 });
    await eventually(() => proxy.requests.length > 8);
    expect(log).toEqual([expect.stringContaining('{apiGroups: ["coordination.k8s.io"], resources: ["leases"]')]);
  });

  it('refuses timings that could give two leaders', async () => {
    const client = await connect(cluster.kubeconfig);
    expect(() => candidate(client, 'x', 'a', { leaseMs: 1000, renewDeadlineMs: 1000 })).toThrow(
      'are 1 s, 1 s and 0.1 s',
    );
  });

  it("takes turns with client-go's election in kube-controller-manager", async () => {
    const client = await connect(cluster.kubeconfig);
    const ours = candidate(client, 'shared', 'ours');
    await ours.leads();
    const theirs = new Running(cluster.binaries['kube-controller-manager'], [
      `--kubeconfig=${cluster.kubeconfig}`,
      '--controllers=serviceaccount',
      '--secure-port=0',
      '--v=4',
      '--leader-elect-resource-namespace=default',
      '--leader-elect-resource-name=shared',
      '--leader-elect-lease-duration=2s',
      '--leader-elect-renew-deadline=1800ms',
      '--leader-elect-retry-period=100ms',
    ]);
    onTestFinished(() => theirs.signal('SIGKILL'));
    await theirs.waitForLine(/held by.*ours.*not yet expired/i);
    await ours.election.stop();
    await theirs.waitForLine(/successfully acquired lease/i);
    const next = candidate(client, 'shared', 'next');
    await theirs.stop('SIGKILL');
    await next.leads();
    expect(await specOf('shared')).toMatchObject({ holderIdentity: 'next', leaseTransitions: 2 });
  });
});

describe('Events', () => {
  const eventsIn = (name: string) => cluster.list('v1', 'Event', name);
  const about = (object: EventRecord['object'], more: Partial<EventRecord> = {}): EventRecord => ({
    object,
    type: 'Normal',
    reason: 'ScaleDown',
    message: 'from 3 to 0',
    ...more,
  });

  it('show in kubectl describe, and a warning only once, even from another replica', async () => {
    const [, { metadata }] = await cluster.createAll([namespace('shop'), deployment('shop/api')]);
    const object = { resource: DEPLOYMENTS, ...metadata };
    const warning = about(object, { type: 'Warning', reason: 'InvalidConfiguration', message: 'bad uptime' });
    const { client, proxy } = await connectThroughProxy(cluster);
    for (const recorder of [new EventRecorder(client), new EventRecorder(client)]) {
      for (const event of [about(object), warning, warning]) recorder.record(event);
      await recorder.flush(60_000);
      expect(recorder.dropped).toBe(0);
    }
    expect(proxy.writes).toHaveLength(4);
    expect((await eventsIn('shop')).map(({ type }) => String(type)).sort()).toEqual(['Normal', 'Normal', 'Warning']);
    const described = await cluster.kubectl('describe', '-n', 'shop', 'deploy/api');
    expect(described).toMatch(/Warning +InvalidConfiguration .* kube-ebb +bad uptime/);
  });

  it('find a place for Namespaces and cluster-scoped objects, and fit any name and message', async () => {
    await cluster.create(namespace('team'));
    const recorder = new EventRecorder(await connect(cluster.kubeconfig));
    const name = `System:${'x'.repeat(246)}`;
    recorder.record(about({ resource: NAMESPACES, name: 'team' }));
    recorder.record(
      about({ resource: { ...NAMESPACES, plural: 'nodes', kind: 'Node' }, name }, { message: 'é'.repeat(9000) }),
    );
    await recorder.flush(60_000);
    expect(await eventsIn('team')).toMatchObject([{ involvedObject: { kind: 'Namespace', name: 'team' } }]);
    expect((await eventsIn('default')).find((one) => one.involvedObject.name === name).message).toHaveLength(1024);
  });

  it('are dropped when the queue is full, and a refusal is reported once', async () => {
    const client = await connect((await cluster.serviceAccount('mute', [])).kubeconfig);
    const errors: string[] = [];
    const recorder = new EventRecorder(client, { maxQueued: 3, onError: ({ message }) => errors.push(message) });
    for (let n = 0; n < 10; n++) recorder.record(about({ resource: DEPLOYMENTS, namespace: 'default', name: 'x' }));
    expect(recorder.dropped).toBe(6);
    await recorder.flush(60_000);
    expect([recorder.dropped, errors]).toEqual([10, [expect.stringContaining('["events"], verbs: ["create"]')]]);
  });

  it('hold up a shutdown no longer than asked', async () => {
    const { client, proxy } = await connectThroughProxy(cluster, { timeoutMs: 600_000 });
    proxy.hook = () => 'stall';
    const recorder = new EventRecorder(client);
    recorder.record(about({ resource: NAMESPACES, name: 'default' }));
    await expect(recorder.flush(50)).resolves.toBeUndefined();
  });
});
