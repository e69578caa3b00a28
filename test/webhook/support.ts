import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { startCli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { urlOf } from '../support/metrics.ts';
import { deployment } from '../support/objects.ts';
import { Running, scratchFolder } from '../support/processes.ts';
import { ours } from '../support/scene.ts';

export const PATH = '/validate-workloads';
export const base64 = (plain) => Buffer.from(plain).toString('base64');

export function fileOf(content, name = 'object.json', folder = scratchFolder()) {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(folder, name);
}

export const tlsFlags = ({ cert, key }, folder = scratchFolder()) => [
  `--tls-cert-file=${fileOf(cert, 'tls.crt', folder)}`,
  `--tls-key-file=${fileOf(key, 'tls.key', folder)}`,
];

/** Starts `kube-ebb webhook` on free loopback ports. It may not be ready yet. */
export async function startWebhook(args, options) {
  const ports = ['--listen=127.0.0.1:0', '--health-address=127.0.0.1:0', '--metrics-address=127.0.0.1:0'];
  const cli = startCli(['webhook', ...args, ...ports], options);
  const url = (await urlOf(cli, PATH)).replace('http:', 'https:');
  const isReady = async () => (await fetch(await urlOf(cli, '/readyz'))).ok;
  return { cli, url, isReady, ready: () => eventually(isReady) };
}

/** Posts straight to a webhook, on a new connection unless given an agent. */
export function post(url, ca, body, options = {}) {
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', ca, agent: false, ...options }, (response) => {
      // Parsing a certificate would take longer than the benchmark's round trips.
      const serialNumber = options.agent ? undefined : response.socket.getPeerCertificate().serialNumber;
      text(response).then((answer) => resolve({ status: response.statusCode, answer, serialNumber }), reject);
    })
      .on('error', reject)
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}

export function reviewOf(object, more = {}) {
  const [version, group = ''] = object.apiVersion.split('/').reverse();
  const { namespace } = object.metadata;
  const asked = { uid: 'u-1', kind: { group, version, kind: object.kind }, namespace, operation: 'CREATE', object };
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: { ...asked, ...more } };
}

/** Runs kubectl to its end, whatever its status. Warnings are on its standard error. */
export function kubectl(cluster, args, { kubeconfig } = cluster) {
  return new Running(cluster.binaries.kubectl, args, { env: { KUBECONFIG: kubeconfig } }).finished;
}

/** Whether admission would store a new Deployment asleep. */
export async function wouldSleep(cluster, namespace, annotations = ours({ downtime: 'always' })) {
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments?dryRun=All`;
  return (await cluster.request('POST', path, deployment(`${namespace}/probe`, { annotations }))).spec.replicas === 0;
}
