import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { runCli, startCli, stopAllCli } from '../support/cli.ts';
import { customObject, installCrds, minimalCrd } from '../support/crds.ts';
import { eventually } from '../support/eventually.ts';
import { deployment, manifest, namespace, pod } from '../support/objects.ts';
import { freePort, scratchFolder } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';
import { ours } from '../support/scene.ts';
import { useCluster } from '../support/use-cluster.ts';
import { CRDS, MARKER, PAUSE, RESOURCES, specimens } from './every-kind.ts';

const cluster = useCluster();
beforeAll(() => installCrds(cluster, CRDS));
afterEach(stopAllCli);

const NO_GRACE = '--grace-period=0';
const running = async () => [NO_GRACE, `--health-address=127.0.0.1:${await freePort()}`];
const reaches = (workload, count) => eventually(async () => (await cluster.replicas(workload)) === count);
const setDowntime = (name, downtime) => cluster.annotate(namespace(name), ours({ downtime }));

async function tenant(name) {
  const api = deployment(`${name}/api`, { replicas: 3 });
  await cluster.createAll([namespace(name, { annotations: ours({ downtime: 'always' }) }), api]);
  return api;
}

/** What a predecessor sees of an object, less what the API server assigns. */
async function visible(object) {
  const { metadata, spec } = await cluster.get(object);
  const { 'downscaler/saved': _, 'deprecated.daemonset.template.generation': __, ...rest } = metadata.annotations ?? {};
  const assigned = ['clusterIP', 'clusterIPs', 'nodePort'];
  return JSON.parse(
    JSON.stringify([object.kind, rest, spec], (key, value) => (assigned.includes(key) ? undefined : value)),
  );
}

describe.each(['py', 'go'] as const)('every kind of %s', (tool) => {
  const pass = async (name, ...args) => {
    const result = await runCli(
      ['--once', NO_GRACE, `--include-resources=${RESOURCES[tool]}`, `--namespace=${name}`, ...args],
      cluster,
    );
    expect(result.code, result.stderr).toBe(0);
  };
  const create = async (name) => {
    const known = specimens(name).filter((each) => each[tool]);
    await cluster.createAll([namespace(name), ...known.map(({ day }) => day)]);
    const sleepAsTool = () =>
      Promise.all(
        known.map(({ day, [tool]: night }) =>
          cluster.patch(day, { metadata: { annotations: night!.annotations }, spec: night!.spec }),
        ),
      );
    return { sleepAsTool, look: () => Promise.all(known.map(({ day }) => visible(day))) };
  };

  it('wakes as it was in each dialect, and in its own is put to sleep exactly as that tool does it', async () => {
    const name = `kinds-${tool}`;
    const { sleepAsTool, look } = await create(name);
    const day = await look();
    let night;
    for (const dialect of ['native', 'py', 'go']) {
      await sleepAsTool();
      night = await look();
      await pass(name, `--dialect=${dialect}`, '--default-uptime=always');
      expect(await look()).toEqual(day);
    }
    await pass(name, `--dialect=${tool}`, '--default-downtime=always');
    expect(await look()).toEqual(night);
  });
});

it("unpauses a ScaledObject with old py's marker, and restores an autoscaled Stack's absent count", async () => {
  const paused = customObject('scaledobjects.keda.sh', 'old/api', { annotations: { [MARKER]: '1', [PAUSE]: '0' } });
  const spec = { replicas: 0, autoscaler: { maxReplicas: 5, metrics: [] } };
  const stack = customObject('stacks.zalando.org', 'old/api', { annotations: { [MARKER]: '5' }, spec });
  await cluster.createAll([namespace('old'), paused, stack]);
  await runCli(['--once', '--namespace=old', '--include-resources=scaledobjects,stacks'], cluster);
  expect((await cluster.get(paused)).metadata.annotations).toBeUndefined();
  expect(await cluster.replicas(stack)).toBeUndefined();
});

const rule = (group, resources, verbs) => ({
  apiGroups: [group],
  resources: resources.split(' '),
  verbs: verbs.split(' '),
});
const ALL = 'get watch list update patch';
const GO_RULES = [
  rule('apps', 'deployments', 'get list update'),
  rule('', 'namespaces', 'get'),
  rule('', 'events', 'get create update'),
];
const PY_RULES = [
  rule('apps', 'deployments statefulsets daemonsets', ALL),
  rule('', 'pods namespaces', 'get watch list'),
  rule('argoproj.io', 'rollouts', ALL),
  rule('autoscaling', 'horizontalpodautoscalers', ALL),
  rule('keda.sh', 'scaledobjects', ALL),
  rule('', 'events', `create ${ALL}`),
];

/** The environment of a pod that runs under an account with these rules. */
async function inPod(name, rules, onlyIn?) {
  const { token } = await cluster.serviceAccount(name, rules, { onlyIn });
  const folder = scratchFolder();
  for (const [file, text] of Object.entries({ token, 'ca.crt': cluster.ca, namespace: 'default' })) {
    writeFileSync(join(folder, file), text);
  }
  return {
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: String(cluster.port),
    KUBE_EBB_SERVICE_ACCOUNT_DIR: folder,
  };
}

/** The right that each warning asks for, or the whole line if it gives no rule. Other tests leave sleepers stranded. */
const askedFor = (output) =>
  output
    .split('\n')
    .filter((line) => /\b(warn(ing)?|error)\b/i.test(line) && !line.includes('stranded'))
    .map((line) => /may not (\w+ \S+).*Add this rule.*\{apiGroups/.exec(line)?.[1] ?? line)
    .toSorted();

describe.each([
  {
    tool: 'go',
    rules: GO_RULES,
    args: ['--include-resources=deployments', '--interval=1'],
    excluded: 'kube-downscaler,kube-system',
    once: [
      'list horizontalpodautoscalers.autoscaling',
      'list namespaces',
      'list scaledobjects.keda.sh',
      'patch deployments.apps',
    ],
    watches: ['watch deployments.apps', 'watch namespaces'],
  },
  {
    tool: 'py',
    rules: PY_RULES,
    args: ['--interval=60', '--include-resources=deployments,statefulsets,scaledobjects'],
    excluded: 'py-kube-downscaler,kube-downscaler,kube-system',
    once: [],
    watches: [],
  },
])(
  'in a pod of the chart of $tool, with its rights and no command',
  ({ tool, rules, args, excluded, once, watches }) => {
    const environment = async () => ({ ...(await inPod(tool, rules)), EXCLUDE_NAMESPACES: excluded });

    it('makes a pass, with one warning for each missing right', async () => {
      const api = await tenant(`${tool}-once`);
      const { code, stderr } = await runCli([...args, '--once', NO_GRACE], {
        env: { ...(await environment()), DIALECT: tool },
      });
      expect([code, await cluster.replicas(api)]).toEqual([0, 0]);
      expect(askedFor(stderr)).toEqual(once);
    });

    it('follows old and new namespaces with no dialect given, and repeats no warning', async () => {
      const first = await tenant(`${tool}-first`);
      const controller = startCli([...args, ...(await running())], { env: await environment() });
      await reaches(first, 0);
      await reaches(await tenant(`${tool}-second`), 0);
      await setDowntime(`${tool}-first`, 'never');
      await reaches(first, 3);
      for (const right of watches) await controller.waitForLine(`may not ${right}`);
      expect(askedFor(controller.output)).toEqual([...once, ...watches].toSorted());
    });
  },
);

it.each([
  ['py', PY_RULES],
  ['go', GO_RULES],
])("works in --namespace with %s's rules as Roles alone", async (tool, rules) => {
  const name = `roles-${tool}`;
  const [api, other] = [await tenant(name), await tenant(`${name}-other`)];
  const env = await inPod(name, rules, [name]);
  const args = [`--dialect=${tool}`, `--namespace=${name}`, '--interval=1'];
  expect((await runCli([...args, '--once', NO_GRACE], { env })).code).toBe(0);
  expect([await cluster.replicas(api), await cluster.replicas(other)]).toEqual([0, 3]);
  const controller = startCli([...args, ...(await running())], { env });
  await setDowntime(name, 'never');
  await reaches(api, 3);
  await setDowntime(name, 'always');
  await reaches(api, 0);
  expect(controller.output).not.toContain('cluster-wide');
});

it('goes on past a bad namespace, a missing kind and forbidden Pods, and exits 1 only for a failed write', async () => {
  const [good, bad] = [await tenant('good'), await tenant('bad')];
  await cluster.annotate(namespace('bad'), ours({ 'force-downtime': 'perhaps', 'downtime-replicas': 'few' }));
  const args = [
    '--once',
    NO_GRACE,
    '--dialect=py',
    '--namespace=bad,good,absent',
    '--include-resources=deployments,cronworkflows',
  ];
  const readOnly = await inPod('reader', [rule('apps', 'deployments', 'get list'), GO_RULES[1]]);
  expect((await runCli(args, { env: readOnly })).code).toBe(1);
  expect((await runCli(args, { env: await inPod('writer', GO_RULES) })).code).toBe(0);
  expect([await cluster.replicas(good), await cluster.replicas(bad)]).toEqual([0, 3]);
});

it("reads Pods only where a Pod's force-uptime counts, and then only their metadata", async () => {
  const api = await tenant('pods');
  const forcing = await cluster.create(pod('pods/build', { annotations: ours({ 'force-uptime': 'true' }) }));
  const proxy = await startProxy(cluster);
  const podReads = () =>
    proxy.requests.filter(
      ({ path }) => path.endsWith('/pods') && path !== '/api/v1/namespaces/pods' && !path.includes('/watch/'),
    );
  try {
    await runCli(['--once', NO_GRACE, '--namespace=pods'], proxy);
    expect([await cluster.replicas(api), podReads()]).toEqual([0, []]);
    startCli(['--dialect=py', '--namespace=pods', ...(await running())], proxy);
    await reaches(api, 3);
    await cluster.patch(forcing, { status: { phase: 'Succeeded' } }, 'status');
    await reaches(api, 0);
    expect(podReads().some(({ isWatch }) => isWatch)).toBe(true);
    for (const { headers } of podReads()) expect(headers.accept).toContain('as=PartialObjectMetadata');
  } finally {
    await stopAllCli();
    await proxy.stop();
  }
});

it('migrate looks at all namespaces, and finds job policies with commands that delete them', async () => {
  const gatekeeper = { kind: 'KubeDownscalerJobsConstraint', versions: ['v1beta1'], clusterScoped: true as const };
  await installCrds(cluster, [
    minimalCrd('policies.kyverno.io', { kind: 'Policy', versions: ['v1'] }),
    minimalCrd('kubedownscalerjobsconstraint.constraints.gatekeeper.sh', gatekeeper),
  ]);
  await cluster.createAll([
    namespace('move'),
    deployment('move/api', { replicas: 3, annotations: ours({ 'force-downtime': 'true' }) }),
    manifest('kyverno.io/v1', 'Policy', 'move/kube-downscaler-jobs-policy', {}),
    manifest('kyverno.io/v1', 'Policy', 'move/unrelated', {}),
    manifest('constraints.gatekeeper.sh/v1beta1', gatekeeper.kind, 'move', {}),
  ]);
  const report = async () => {
    const { stdout, stderr } = await runCli(['migrate', '--from=py', '-ojson'], cluster);
    expect(stderr).not.toContain('published');
    return JSON.parse(stdout);
  };
  const { items, leftovers } = await report();
  expect(items).toContainEqual(expect.objectContaining({ namespace: 'move', name: 'api', change: 'asleep' }));
  expect(leftovers.map(({ kind }) => kind)).toEqual(['Policy', gatekeeper.kind]);
  for (const { command } of leftovers) await cluster.kubectl(...command.split(' ').slice(1));
  expect((await report()).leftovers).toEqual([]);
});
