import type { Cluster } from '../../test/support/cluster.ts';
import { listWorkloads } from './workloads.ts';

const UPTIME = 'downscaler/uptime';
const DOWNTIME = 'downscaler/downtime';

/** Replaces every schedule in the cluster with one night. Returns the function that puts them back. */
export async function moveNight(cluster: Cluster, dusk: number, dawn: number): Promise<() => Promise<void>> {
  const objects = [...(await cluster.list('v1', 'Namespace')), ...(await listWorkloads(cluster))];
  const scheduled = objects.filter(
    ({ metadata }) => metadata.annotations?.[UPTIME] ?? metadata.annotations?.[DOWNTIME],
  );
  const night = [dusk, dawn].map((at) => new Date(at).toISOString().replace('.000', '')).join('-');
  for (const object of scheduled) await cluster.annotate(object, { [UPTIME]: null, [DOWNTIME]: night });
  return async () => {
    for (const object of scheduled) {
      const { [UPTIME]: uptime = null, [DOWNTIME]: downtime = null } = object.metadata.annotations;
      await cluster.annotate(object, { [UPTIME]: uptime, [DOWNTIME]: downtime });
    }
  };
}
