import { afterAll, beforeAll } from 'vitest';
import { stopAllCli } from './cli.ts';
import { type Cluster, type ClusterOptions, startCluster } from './cluster.ts';

/** One control plane for the test file or `describe` that calls this. The result works inside tests and hooks. */
export function useCluster(options?: ClusterOptions): Cluster {
  let cluster: Cluster | undefined;
  beforeAll(async () => {
    cluster = await startCluster(options);
  });
  afterAll(async () => {
    await stopAllCli();
    await cluster?.stop();
  });
  return new Proxy({} as Cluster, {
    get(_, key) {
      if (!cluster) throw new Error(`The cluster has not started; use cluster.${String(key)} in a test or a hook`);
      const value: unknown = Reflect.get(cluster, key);
      return typeof value === 'function' ? value.bind(cluster) : value;
    },
  });
}
