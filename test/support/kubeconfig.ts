import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './processes.ts';

export interface KubeconfigParts {
  url: string;
  /** PEM. */
  ca: string;
  /** The `user` entry, such as `{ token }`. */
  user: object;
  namespace?: string;
}

/** Writes a kubeconfig with one context, and returns its path. */
export function writeKubeconfig({ url, ca, user, namespace }: KubeconfigParts): string {
  const path = join(scratchFolder(), 'kubeconfig');
  const cluster = { server: url, 'certificate-authority-data': btoa(ca) };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'local',
    clusters: [{ name: 'local', cluster }],
    users: [{ name: 'local', user }],
    contexts: [{ name: 'local', context: { cluster: 'local', user: 'local', namespace } }],
  };
  writeFileSync(path, JSON.stringify(config, null, 2), { mode: 0o600 });
  return path;
}
