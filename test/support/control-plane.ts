import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Authority } from './certificates.ts';
import { scratchFolder } from './processes.ts';

export const DEFAULT_CONTROLLERS = [
  'deployment',
  'replicaset',
  'statefulset',
  'cronjob',
  'job',
  'horizontalpodautoscaling',
  'garbagecollector',
  'namespace',
  'clusterrole-aggregation',
  'serviceaccount',
];

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'None', users: ['system:apiserver'] }, { level: 'Metadata' }],
};

export function etcdFlags(clientPort: number, peerPort: number): string[] {
  return [
    `--data-dir=${join(scratchFolder(), 'etcd')}`,
    `--listen-client-urls=http://127.0.0.1:${clientPort}`,
    `--advertise-client-urls=http://127.0.0.1:${clientPort}`,
    `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
    '--unsafe-no-fsync',
    // A lone member still waits for one election.
    '--heartbeat-interval=20',
    '--election-timeout=100',
  ];
}

interface ApiServerParts {
  port: number;
  etcdPort: number;
  authority: Authority;
  /** Administrators: the token of each user name. */
  tokens: Record<string, string>;
  auditLog?: string;
}

/** Writes the files that kube-apiserver needs, and returns its flags. */
export async function apiServerFlags({
  port,
  etcdPort,
  authority,
  tokens,
  auditLog,
}: ApiServerParts): Promise<string[]> {
  const folder = scratchFolder();
  const file = (name: string, content: string | Buffer): string => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const serving = await authority.issue('kube-apiserver');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = file('signing.key', privateKey.export({ type: 'sec1', format: 'pem' }));
  const users = Object.entries(tokens).map(([name, token]) => `${token},${name},${name},system:masters\n`);
  return [
    `--etcd-servers=http://127.0.0.1:${etcdPort}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    '--endpoint-reconciler-type=none',
    `--tls-cert-file=${file('serving.crt', serving.cert)}`,
    `--tls-private-key-file=${file('serving.key', serving.key)}`,
    `--client-ca-file=${file('ca.crt', authority.cert)}`,
    `--token-auth-file=${file('tokens.csv', users.join(''))}`,
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
    '--service-account-issuer=https://test.invalid',
    '--service-cluster-ip-range=127.99.0.0/16',
    '--authorization-mode=RBAC',
    '--disable-admission-plugins=ServiceAccount',
    '--shutdown-watch-termination-grace-period=1s',
    ...(auditLog
      ? [
          `--audit-policy-file=${file('audit.json', JSON.stringify(AUDIT_POLICY))}`,
          `--audit-log-path=${auditLog}`,
          '--audit-log-maxsize=10000',
        ]
      : []),
  ];
}

export function controllerManagerFlags(kubeconfig: string, controllers: readonly string[]): string[] {
  return [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${controllers.join(',')}`,
    '--secure-port=0',
    '--leader-elect=false',
    '--horizontal-pod-autoscaler-sync-period=1s',
    '--kube-api-qps=500',
    '--kube-api-burst=500',
  ];
}
