// The least that any downscaler must do: list the Deployments, then send each one unguarded patch, 32 at a time.
// Usage: KUBECONFIG=FILE node floor.mjs sleep|wake
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';

const SAVED = 'downscaler/original-replicas';
const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
const agent = new Agent({ ca: atob(ca), keepAlive: true });
const headers = { authorization: `Bearer ${users[0].user.token}`, 'content-type': 'application/merge-patch+json' };

async function send(method, path, body) {
  const response = await new Promise((resolve, reject) => {
    request(`${server}/apis/apps/v1/${path}`, { method, agent, headers }, resolve).on('error', reject).end(body);
  });
  if (response.statusCode !== 200) throw new Error(`${method} ${path}: ${response.statusCode}`);
  return response;
}

const patches = [];
let next = '';
do {
  const page = await json(await send('GET', `deployments?limit=500&continue=${next}`));
  for (const { metadata, spec } of page.items) {
    const [replicas, saved] =
      process.argv[2] === 'sleep' ? [0, `${spec.replicas}`] : [+metadata.annotations[SAVED], null];
    const body = JSON.stringify({ metadata: { annotations: { [SAVED]: saved } }, spec: { replicas } });
    patches.push([`namespaces/${metadata.namespace}/deployments/${metadata.name}`, body]);
  }
  next = page.metadata.continue;
} while (next);

const remaining = patches.values();
async function worker() {
  for (const [path, body] of remaining) await finished((await send('PATCH', path, body)).resume());
}
await Promise.all(Array.from({ length: 32 }, worker));
agent.destroy();
