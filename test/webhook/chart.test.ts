import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CHART, ofKind, render, valueFlags } from '../chart/helm.ts';
import { expectNoState, NIGHT } from '../controller/support.ts';
import { Api } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { controlledBy, deployment, namespace } from '../support/objects.ts';
import { ours } from '../support/scene.ts';
import { useCluster } from '../support/use-cluster.ts';
import { PATH, post, startWebhook, wouldSleep } from './support.ts';

const NAME = 'ebb-kube-ebb-webhook';
const CONFIGURATION = `/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/${NAME}`;
const SECRET = `/api/v1/namespaces/ops/secrets/${NAME}-tls`;
const COMPLIANCE = {
  onWorkloads: { enabled: true, preventRemoval: true },
  onNamespace: { enabled: true },
  authorizedUsersRegex: ['admin'],
  authorizedGroupsRegex: ['system:serviceaccounts:platform'],
  authorizedNamespacesToServiceAccountsRegex: { default: ['^ci-.*$'] },
};

describe('rendering', () => {
  const webhookController = { enabled: true, certManager: { enabled: true } };

  test('with cert-manager the certificate is mounted and injected, and the webhook may write nothing', async () => {
    const objects = await render({ webhookController });
    const [authority, serving] = ofKind(objects, 'Certificate');
    const pod = ofKind(objects, 'Deployment').find(({ metadata }) => metadata.name === NAME).spec.template.spec;
    expect(pod.volumes).toEqual([{ name: 'tls', secret: { secretName: serving.spec.secretName } }]);
    expect(serving.spec.dnsNames).toContain(`${NAME}.ops.svc`);
    const issuer = ofKind(objects, 'Issuer').find(({ metadata }) => metadata.name === serving.spec.issuerRef.name);
    expect(issuer.spec.ca.secretName).toBe(authority.spec.secretName);
    expect(ofKind(objects, 'MutatingWebhookConfiguration')[0].metadata.annotations).toEqual({
      'cert-manager.io/inject-ca-from': `ops/${serving.metadata.name}`,
    });
    const roles = objects.filter(({ rules, metadata }) => rules && metadata.name.startsWith(NAME));
    expect(new Set(roles.flatMap(({ rules }) => rules.flatMap(({ verbs }) => verbs)))).toEqual(
      new Set(['get', 'list', 'watch']),
    );
  });

  test('node groups are not intercepted, nor is a namespace outside the constrained ones', async () => {
    const values = {
      webhookController,
      includedResources: ['svc', 'machinedeployments'],
      constrainedNamespaces: ['ops'],
    };
    const [{ rules, namespaceSelector }] = ofKind(await render(values), 'MutatingWebhookConfiguration')[0].webhooks;
    expect(rules).toEqual([
      { apiGroups: [''], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources: ['services'] },
    ]);
    expect(namespaceSelector.matchExpressions).toMatchObject([
      { operator: 'NotIn', values: ['kube-system'] },
      { operator: 'In', values: ['ops'] },
    ]);
  });

  test('a bad pattern is refused, since its policy would let everyone through', async () => {
    await expect(
      render({ annotationsCompliance: { ...COMPLIANCE, authorizedUsersRegex: ['*admin'] } }),
    ).rejects.toThrow('parsing regexp');
  });
});

describe('installed', () => {
  const cluster = useCluster({
    apiServerFlags: [
      '--feature-gates=MutatingAdmissionPolicy=true',
      '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
    ],
  });
  const replicas = [];
  const sockets = new Set();
  let turn = 0;
  /** Plays the Service: each connection goes to the next replica. */
  const service = createServer((socket) => {
    const replica = connect(Number(new URL(replicas[turn++ % replicas.length].url).port), '127.0.0.1');
    for (const [end, other] of [
      [socket, replica],
      [replica, socket],
    ]) {
      sockets.add(end);
      end.on('error', () => other.destroy()).pipe(other);
    }
  });
  let developer;
  let installedPolicy;

  const setInWebhooks = (path, value) =>
    cluster.patch(
      CONFIGURATION,
      [0, 1].map((at) => ({ op: 'add', path: `/webhooks/${at}/${path}`, value })),
    );

  async function startReplica(...more) {
    const { args } = (await cluster.get(`/apis/apps/v1/namespaces/ops/deployments/${NAME}`)).spec.template.spec
      .containers[0];
    const { kubeconfig } = await cluster.tokenFor('ops', NAME);
    return startWebhook([...args.slice(1), ...more], { kubeconfig, env: { POD_NAMESPACE: 'ops' } });
  }

  async function replaceReplicas(...more) {
    const started = await Promise.all([startReplica(...more), startReplica(...more)]);
    await Promise.all(started.map(({ ready }) => ready()));
    await Promise.all(replicas.splice(0, 2, ...started).map(({ cli }) => cli.stop()));
  }

  async function account(name, space = 'default') {
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    const credentials = await cluster.serviceAccount(name, rules, { namespace: space });
    return Object.assign(new Api(cluster.url, cluster.ca, credentials.token), { kubeconfig: credentials.kubeconfig });
  }

  beforeAll(async () => {
    await cluster.createAll([namespace('ops'), namespace('platform'), namespace('shop', { annotations: NIGHT })]);
    const values = {
      webhookController: { enabled: true, replicaCount: 2 },
      arguments: ['--enable-events'],
      annotationsCompliance: COMPLIANCE,
    };
    await cluster.helm('install', 'ebb', CHART, '-n', 'ops', ...valueFlags(values));
    installedPolicy = (await cluster.get(CONFIGURATION)).webhooks[0].failurePolicy;
    await once(service.listen(0, '127.0.0.1'), 'listening');
    const url = `https://127.0.0.1:${service.address().port}${PATH}`;
    await setInWebhooks('clientConfig', { url });
    await replaceReplicas();
    await eventually(() => wouldSleep(cluster, 'shop'));
    developer = await account('developer');
  });
  afterAll(() => {
    for (const socket of sockets) socket.destroy();
    service.close();
  });

  test("two replicas with the chart's arguments and rights agree on one certificate, and lack nothing", async () => {
    const { data } = await cluster.get(SECRET);
    expect(Object.keys(data).sort()).toEqual(['ca.crt', 'tls.crt', 'tls.key']);
    const certificate = new X509Certificate(atob(data['tls.crt']));
    expect(certificate.checkHost(`${NAME}.ops.svc`)).toBeDefined();
    for (const replica of replicas) {
      expect((await post(replica.url, atob(data['ca.crt']), '')).serialNumber).toBe(certificate.serialNumber);
      expect(replica.cli.lines(/WARNING|ERROR/)).toEqual([]);
    }
  });

  test('someone who may not set annotations can still deploy at night, wake, resume and restore', async () => {
    const object = deployment('shop/api', { replicas: 3 });
    await eventually(() =>
      expect(wouldSleep(developer, 'shop')).rejects.toThrow('you may not set downscaler/downtime'),
    );
    expect((await developer.create(object)).spec.replicas).toBe(0);
    for (const command of ['wake deploy/api --for 1h', 'resume deploy/api', 'wake --for 1h', 'resume', 'restore']) {
      const { code, stderr } = await runCli([...command.split(' '), '-n', 'shop'], developer);
      expect(code, stderr).toBe(0);
    }
    expect(await cluster.replicas(object)).toBe(3);
    expectNoState(await cluster.get(object));
  });

  test('only the authorized may set or remove a setting', async () => {
    const object = await cluster.create(deployment('shop/guarded', { annotations: ours({ exclude: 'false' }) }));
    const exclude = (client, target, value) => client.annotate(target, { 'downscaler/exclude': value });
    await expect(exclude(developer, object, 'true')).rejects.toThrow(/403.*you may not set downscaler\/exclude/);
    await expect(exclude(developer, object, null)).rejects.toThrow('you may not remove downscaler/exclude');
    await expect(exclude(developer, namespace('shop'), 'true')).rejects.toThrow('you may not set');
    await expect(exclude(await account('not-ci-1'), object, 'true')).rejects.toThrow('you may not set');

    await developer.annotate(object, { owner: 'shop' });
    await developer.create(
      deployment('shop/generated', { annotations: NIGHT, ownerReferences: [controlledBy(object)] }),
    );
    await exclude(await account('ci-1'), object, 'true');
    await exclude(await account('anyone', 'platform'), object, null);
    await exclude(cluster, namespace('shop'), 'false');
    await exclude(developer, namespace('shop'), null);
  });

  test('in mutating mode what the unauthorized do to settings is undone, before the webhook decides', async () => {
    const annotationsCompliance = { ...COMPLIANCE, mutateUnauthorizedAnnotationsAddition: true, allowOverrides: false };
    await cluster.createAll(
      (await render({ annotationsCompliance })).filter(({ kind }) => kind.startsWith('MutatingAdmissionPolicy')),
    );
    const annotations = ours({ exclude: 'true', 'wake-until': '2999-01-01' });
    await eventually(() => wouldSleep(developer, 'shop', annotations));
    const object = await cluster.create(deployment('shop/kept', { annotations: ours({ exclude: 'true' }) }));
    for (const change of [
      { 'downscaler/exclude': 'false', 'downscaler/uptime': 'always' },
      { 'downscaler/exclude': null },
    ]) {
      expect((await developer.annotate(object, change)).metadata.annotations).toEqual(ours({ exclude: 'true' }));
    }
  });

  test('no request fails while two replicas rotate the certificate', async () => {
    await replaceReplicas('--cert-lifetime=30s');
    await setInWebhooks('failurePolicy', 'Fail');
    const served = new Set();
    const serving = async () => {
      // The API server's own connection lasts, so new ones are tried against what it trusts.
      const trusted = atob((await cluster.get(CONFIGURATION)).webhooks[0].clientConfig.caBundle);
      const answers = await Promise.all(replicas.map((replica) => post(replica.url, trusted, '')));
      for (const { serialNumber } of answers) served.add(serialNumber);
      expect(await wouldSleep(cluster, 'shop')).toBe(true);
      return answers.every(({ serialNumber }) => serialNumber === [...served][2]);
    };
    await serving();
    // The first rotation is forced, and the second comes with age.
    await cluster.patch(SECRET, { data: null });
    const failures = [];
    await eventually(() => serving().catch((error) => failures.push(error)), { timeout: 120_000, interval: 100 });
    expect([failures, served.size]).toEqual([[], 3]);
  });

  test('when it is down it fails open, and even under Fail spares restore, kube-system and its own namespace', async () => {
    await setInWebhooks('failurePolicy', 'Fail');
    const sleeper = await cluster.create(deployment('shop/sleeper', { replicas: 2 }));
    expect(sleeper.spec.replicas).toBe(0);
    for (const { cli } of replicas) expect((await cli.stop()).code).toBe(0);
    await eventually(() => expect(wouldSleep(cluster, 'shop')).rejects.toThrow('failed calling webhook'));
    expect((await runCli(['restore', '-n', 'shop'], cluster)).code).toBe(0);
    expect(await cluster.replicas(sleeper)).toBe(2);
    expect([await wouldSleep(cluster, 'kube-system'), await wouldSleep(cluster, 'ops')]).toEqual([false, false]);

    await setInWebhooks('failurePolicy', installedPolicy);
    await eventually(async () => expect(await wouldSleep(cluster, 'shop')).toBe(false));
  });
});
