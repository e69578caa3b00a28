import type { Json } from '../../test/support/api.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { eventually } from '../../test/support/eventually.ts';

export interface WorkloadState {
  namespace: string;
  name: string;
  replicas: number;
  pods: number;
  saved: string | undefined;
}

export async function listWorkloads(cluster: Cluster): Promise<Json[]> {
  return [...(await cluster.list('apps/v1', 'Deployment')), ...(await cluster.list('apps/v1', 'StatefulSet'))];
}

export async function readWorkloads(cluster: Cluster): Promise<WorkloadState[]> {
  const states = (await listWorkloads(cluster)).map(({ kind, metadata, spec, status }) => ({
    namespace: metadata.namespace,
    name: `${kind.toLowerCase()}/${metadata.name}`,
    replicas: spec.replicas,
    pods: status.readyReplicas ?? 0,
    saved: metadata.annotations?.['downscaler/original-replicas'],
  }));
  return states.sort((a, b) => a.namespace.localeCompare(b.namespace));
}

/** The workloads, once each has as many pods as it asks for. */
export function waitForPods(cluster: Cluster): Promise<WorkloadState[]> {
  return eventually(async () => {
    const states = await readWorkloads(cluster);
    return states.every(({ replicas, pods }) => pods === replicas) && states;
  });
}
