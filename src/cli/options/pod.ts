import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import type { PolicySettings } from '../../policy/settings.ts';
import type { Environment } from '../flags/flag.ts';

const NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

export function isInPod(env: Environment): boolean {
  return Boolean(env.KUBERNETES_SERVICE_HOST);
}

/** The pod that this process runs in, from the downward API's usual variables or from what every pod has. */
export function ownPod(env: Environment): PolicySettings['self'] {
  const isMounted = isInPod(env) && existsSync(NAMESPACE_FILE);
  const namespace = env.POD_NAMESPACE || (isMounted ? readFileSync(NAMESPACE_FILE, 'utf8').trim() : undefined);
  return namespace ? { namespace, pod: env.POD_NAME || hostname() } : undefined;
}
