import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Api, ApiError, inParallel, type Json, type Ref } from './api.ts';
import { followAuditLog } from './audit-log.ts';
import { type Binaries, findBinaries } from './binaries.ts';
import { type Authority, createAuthority } from './certificates.ts';
import { apiServerFlags, controllerManagerFlags, DEFAULT_CONTROLLERS, etcdFlags } from './control-plane.ts';
import { eventually, Hopeless } from './eventually.ts';
import { writeKubeconfig } from './kubeconfig.ts';
import { freePort, Running, runOrThrow, scratchFolder } from './processes.ts';

export interface ClusterOptions {
  /** Runs kube-controller-manager: the usual workload controllers, or those named. */
  controllers?: boolean | string[];
  apiServerFlags?: string[];
  etcdFlags?: string[];
  /** Keeps an audit log for `auditLog()`. */
  audit?: boolean;
  /** More administrators, for telling clients apart in the audit log. See `credentialsOf`. */
  users?: string[];
}

export interface Credentials {
  /** As the audit log gives it. */
  username: string;
  token: string;
  kubeconfig: string;
}

// Fewer collections make the servers start and answer sooner, for some more memory.
const SERVER_ENV = { env: { GOGC: '200' } };

/** A real control plane on loopback, and an administrator's client for it. It has no scheduler and no kubelet. */
export class Cluster extends Api {
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly #tokens: Record<string, string>;
  readonly #auditLog = join(scratchFolder(), 'audit.log');
  readonly #servers: Running[] = [];
  #apiServerFlags: string[] = [];
  #apiServer!: Running;

  constructor(
    readonly port: number,
    /** Signed the server's certificate, and is trusted for client certificates. */
    readonly authority: Authority,
    readonly binaries: Binaries,
    private readonly options: ClusterOptions,
  ) {
    super(`https://127.0.0.1:${port}`, authority.cert, randomUUID());
    const others = ['kube-controller-manager', ...(options.users ?? [])].map((name) => [name, randomUUID()]);
    this.#tokens = { admin: this.token, ...Object.fromEntries(others) };
    this.kubeconfig = this.kubeconfigFor({ token: this.token });
  }

  async start(): Promise<void> {
    const { controllers, audit } = this.options;
    const etcdPort = await freePort();
    const etcd = this.#run('etcd', [...etcdFlags(etcdPort, await freePort()), ...(this.options.etcdFlags ?? [])]);
    this.#apiServerFlags = await apiServerFlags({
      port: this.port,
      etcdPort,
      authority: this.authority,
      tokens: this.#tokens,
      auditLog: audit ? this.#auditLog : undefined,
    });
    // Its own word, since whatever answers on the port could be another test's etcd.
    await etcd.waitForLine('ready to serve client requests');
    await this.startApiServer();
    await eventually(() => this.get('/api/v1/namespaces/default'));
    if (!controllers) return;
    const { kubeconfig } = this.credentialsOf('kube-controller-manager');
    const names = controllers === true ? DEFAULT_CONTROLLERS : controllers;
    await this.#run('kube-controller-manager', controllerManagerFlags(kubeconfig, names)).waitForLine(/Starting/);
  }

  get serverPids(): number[] {
    return this.#servers.filter(({ running }) => running).map(({ pid }) => pid);
  }

  async stop(): Promise<void> {
    this.closeConnections();
    await Promise.all(this.#servers.map((server) => server.stop('SIGKILL')));
  }

  /** Starts the API server again after `killApiServer`, on the same port and data, and waits until it is ready. */
  async startApiServer(): Promise<void> {
    const server = this.#run('kube-apiserver', [...this.#apiServerFlags, ...(this.options.apiServerFlags ?? [])]);
    this.#apiServer = server;
    const ready = (): Promise<Json> => {
      if (!server.running) throw new Hopeless(`kube-apiserver ended:\n${server.output.slice(-3000)}`);
      return this.get('/readyz');
    };
    await eventually(ready, { timeout: 180_000, interval: 100 });
  }

  async killApiServer(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    await this.#apiServer.stop(signal);
    this.closeConnections();
  }

  async restartApiServer(): Promise<void> {
    await this.killApiServer();
    await this.startApiServer();
  }

  /** Freezes the API server with SIGSTOP. Returns the function that lets it go on. */
  freezeApiServer(): () => void {
    const server = this.#apiServer;
    server.signal('SIGSTOP');
    return () => server.signal('SIGCONT');
  }

  /** Returns kubectl's standard output, and throws if it fails. */
  kubectl(...args: string[]): Promise<string> {
    return runOrThrow(this.binaries.kubectl, args, { env: { KUBECONFIG: this.kubeconfig } });
  }

  /** Returns Helm's standard output, and throws if it fails. */
  helm(...args: string[]): Promise<string> {
    return runOrThrow(findBinaries(['helm']).helm, args, { env: { KUBECONFIG: this.kubeconfig } });
  }

  /** The path of a new kubeconfig for this cluster, with the given `user` entry. */
  kubeconfigFor(user: object, namespace?: string): string {
    return writeKubeconfig({ url: this.url, ca: this.ca, user, namespace });
  }

  /** The credentials of an administrator named in the `users` option. */
  credentialsOf(username: string): Credentials {
    const token = this.#tokens[username];
    if (!token) throw new Error(`Start the cluster with users: ['${username}']`);
    return { username, token, kubeconfig: this.kubeconfigFor({ token }) };
  }

  /** New credentials of an existing ServiceAccount. */
  async tokenFor(namespace: string, name: string): Promise<Credentials> {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    const { token } = (await this.request('POST', path, { spec: { expirationSeconds: 86_400 } })).status;
    const username = `system:serviceaccount:${namespace}:${name}`;
    return { username, token, kubeconfig: this.kubeconfigFor({ token }, namespace) };
  }

  /**
   * A ServiceAccount with `rules` across the cluster, or only in the namespaces `onlyIn`. Calling it again replaces
   * the rules. It returns once the first rule is in force.
   */
  async serviceAccount(
    name: string,
    rules: Json[],
    { namespace = 'default', onlyIn }: { namespace?: string; onlyIn?: string[] } = {},
  ): Promise<Credentials> {
    const apiVersion = 'rbac.authorization.k8s.io/v1';
    const kind = onlyIn ? 'Role' : 'ClusterRole';
    await this.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } });
    const credentials = await this.tokenFor(namespace, name);
    for (const scope of onlyIn ?? [undefined]) {
      const metadata = { name: `test-${namespace}-${name}`, namespace: scope };
      await this.apply({ apiVersion, kind, metadata, rules });
      const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind, name: metadata.name };
      const subjects = [{ kind: 'ServiceAccount', name, namespace }];
      await this.apply({ apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects });
      if (rules[0]?.resources) await eventually(() => this.#allows(credentials.username, rules[0], scope));
    }
    return credentials;
  }

  /** The audit events so far. A watch has one when it starts (stage `ResponseStarted`) and one when it ends. */
  auditLog(): Json[] {
    return followAuditLog(this.#auditLog, 0)();
  }

  /** Returns a function that gives the audit events from now on, each call those that are new since the last. */
  followAuditLog(): () => Json[] {
    return followAuditLog(this.#auditLog);
  }

  /** Plays kubelet once: makes the pods that exist now Running and Ready. */
  async startPods(namespace?: string, labelSelector = ''): Promise<void> {
    const ready = { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } };
    const pods = await this.list('v1', 'Pod', namespace, { labelSelector, fieldSelector: 'status.phase=Pending' });
    await inParallel(pods, (pod) =>
      this.patch(pod, ready, 'status').catch((error: unknown) => {
        if (!(error instanceof ApiError && error.status === 404)) throw error;
      }),
    );
  }

  /** Plays kubelet until a Deployment or StatefulSet has all its pods Ready. Needs `controllers`. */
  async markReady(workload: Ref): Promise<void> {
    await eventually(async () => {
      const { metadata, spec, status } = await this.get(workload);
      const labels = Object.entries(spec.selector.matchLabels).map((pair) => pair.join('='));
      await this.startPods(metadata.namespace, labels.join());
      return status.observedGeneration === metadata.generation && (status.readyReplicas ?? 0) === spec.replicas;
    });
  }

  async #allows(user: string, rule: Json, namespace?: string): Promise<boolean> {
    const [resource, subresource] = rule.resources[0].split('/');
    const [group, verb, name] = [rule.apiGroups[0], rule.verbs[0], rule.resourceNames?.[0]];
    const spec = { user, resourceAttributes: { namespace, group, resource, subresource, verb, name } };
    return (await this.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).status.allowed;
  }

  #run(program: keyof Binaries, flags: string[]): Running {
    const server = new Running(this.binaries[program], flags, SERVER_ENV);
    this.#servers.push(server);
    return server;
  }
}

export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const binaries = findBinaries(['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl']);
  const authority = await createAuthority();
  for (let attempt = 1; ; attempt++) {
    const cluster = new Cluster(await freePort(), authority, binaries, options);
    try {
      await cluster.start();
      return cluster;
    } catch (error) {
      await cluster.stop();
      if (attempt === 5 || !String(error).includes('address already in use')) throw error;
    }
  }
}
