import type { Json } from './api.ts';

export interface ObjectOptions {
  annotations?: Record<string, string>;
  labels?: Record<string, string>;
  ownerReferences?: Json[];
  /** Laid over the builder's `spec`, key by key. */
  spec?: Record<string, Json>;
}

export interface WorkloadOptions extends ObjectOptions {
  replicas?: number;
}

/** Any object. `id` is `namespace/name`, or a bare name for a kind that has no namespace. */
export function manifest(apiVersion: string, kind: string, id: string, spec?: Json, options: ObjectOptions = {}): Json {
  const [name, namespace] = id.split('/').reverse();
  const { annotations, labels, ownerReferences } = options;
  const metadata = { name, namespace, annotations, labels, ownerReferences };
  // The round trip drops undefined fields, which YAML writers refuse.
  return JSON.parse(JSON.stringify({ apiVersion, kind, metadata, spec: spec && { ...spec, ...options.spec } }));
}

const nameIn = (id: string): string => id.slice(id.indexOf('/') + 1);
const podSpec = (restartPolicy?: string): Json => ({ restartPolicy, containers: [{ name: 'app', image: 'app:1' }] });

/** A selector and the pod template that it matches. */
export function selectedPods(id: string): Json {
  const labels = { app: nameIn(id) };
  return { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec() } };
}

export function namespace(name: string, options?: ObjectOptions): Json {
  return manifest('v1', 'Namespace', name, undefined, options);
}

/** As in `deployment('shop/api', { replicas: 3, annotations })`. */
export function deployment(id: string, options: WorkloadOptions = {}): Json {
  return manifest('apps/v1', 'Deployment', id, { replicas: options.replicas ?? 1, ...selectedPods(id) }, options);
}

export function statefulSet(id: string, options: WorkloadOptions = {}): Json {
  const spec = { replicas: options.replicas ?? 1, serviceName: nameIn(id), ...selectedPods(id) };
  return manifest('apps/v1', 'StatefulSet', id, spec, options);
}

export function daemonSet(id: string, options?: ObjectOptions): Json {
  return manifest('apps/v1', 'DaemonSet', id, selectedPods(id), options);
}

export function pod(id: string, options?: ObjectOptions): Json {
  return manifest('v1', 'Pod', id, podSpec(), options);
}

export function job(id: string, options?: ObjectOptions): Json {
  return manifest('batch/v1', 'Job', id, { template: { spec: podSpec('Never') } }, options);
}

export function cronJob(id: string, options?: ObjectOptions): Json {
  return manifest('batch/v1', 'CronJob', id, { schedule: '0 0 1 1 *', jobTemplate: { spec: job(id).spec } }, options);
}

/** Scales the Deployment of the same name between 2 and 10. */
export function hpa(id: string, options?: ObjectOptions): Json {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: nameIn(id) };
  const spec = { scaleTargetRef, minReplicas: 2, maxReplicas: 10 };
  return manifest('autoscaling/v2', 'HorizontalPodAutoscaler', id, spec, options);
}

/** The `ownerReferences` entry that makes a created object another's controller. */
export function controlledBy({ apiVersion, kind, metadata }: Json): Json {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
}
