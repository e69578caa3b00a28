import type { Json } from '../test/support/api.ts';
import { deployment, namespace } from '../test/support/objects.ts';

export const PER_NAMESPACE = 20;
const DAY = 86_400_000;
const ZONES = [
  'Europe/Berlin',
  'Europe/London',
  'Europe/Helsinki',
  'America/New_York',
  'America/Chicago',
  'America/Los_Angeles',
  'America/Sao_Paulo',
  'Asia/Kolkata',
  'Asia/Tokyo',
  'Australia/Sydney',
];

export type State = 'awake' | 'asleep';

export const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, at) => from + at);

/** A span in the one form that kube-ebb and both predecessors read, given whole seconds. */
export function absoluteSpan(from: number, to: number): string {
  return [from, to].map((at) => new Date(at).toISOString().replace(/(\.000)?Z/, '+00:00')).join('-');
}

/**
 * The annotations that put the namespace of this number in a state, whenever the benchmark runs. Each holds one of 50
 * weekly spans three days ahead, which as uptime means asleep and as downtime awake.
 */
export function schedule(index: number, state: State, extraSpan?: string): Record<string, string | null> {
  const day = new Date(Date.now() + 3 * DAY).toUTCString().slice(0, 3);
  const weekly = `${day}-${day} 0${5 + (Math.floor(index / 10) % 5)}:00-19:00 ${ZONES[index % 10]}`;
  const spans = extraSpan ? `${weekly},${extraSpan}` : weekly;
  return {
    'downscaler/uptime': state === 'asleep' ? spans : null,
    'downscaler/downtime': state === 'awake' ? spans : null,
  };
}

export function teamNamespace(index: number): Json {
  const annotations = { 'downscaler/downtime': schedule(index, 'awake')['downscaler/downtime'] ?? '' };
  return namespace(`team-${index}`, { annotations });
}

export const idOf = (index: number): string => `team-${Math.floor(index / PER_NAMESPACE)}/service-${index}`;
export const sizeOf = (index: number): number => 1 + (index % 5);

/** A Deployment of ordinary size: 3 to 4 KB as the API server returns it. */
export function service(index: number): Json {
  const name = `service-${index}`;
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/version': '1.4.2' };
  const object = deployment(idOf(index), { replicas: sizeOf(index), labels, annotations: { owner: 'platform' } });
  object.spec.template.spec.containers[0] = {
    name: 'app',
    image: `registry.example.com/apps/${name}:1.4.2`,
    ports: [{ name: 'http', containerPort: 8080 }],
    env: range(0, 6).map((at) => ({ name: `SETTING_${at}`, value: `value-${at}-of-${name}` })),
    resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    readinessProbe: { httpGet: { path: '/ready', port: 'http' } },
  };
  return object;
}

/** The Deployments numbered from `from` up to `to`, and their namespaces. Both are multiples of PER_NAMESPACE. */
export function fleetManifests(from: number, to: number): Json[] {
  return [...range(from / PER_NAMESPACE, to / PER_NAMESPACE).map(teamNamespace), ...range(from, to).map(service)];
}
