import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

// oxlint-disable-next-line typescript/no-explicit-any -- tests reach freely into what the server returns
export type Json = any;

/** Enough to name an object. A manifest, or an object read earlier, will do. */
export interface Ref {
  apiVersion: string;
  kind: string;
  metadata: { name?: string; namespace?: string };
}

/** An object, or a path such as `/api/v1/namespaces/shop`. */
export type Target = Ref | string;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Applies `work` to every item, `limit` at a time. Results keep the items' order. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>, limit = 32): Promise<R[]> {
  const results: R[] = [];
  const remaining = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of remaining) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: limit }, worker));
  return results;
}

/** A plain client that shares no code with the product, so that it can check it. Any status but 2xx throws. */
export class Api {
  readonly #agent: Agent;
  readonly #resources = new Map<string, { name: string; namespaced: boolean }>();

  constructor(
    readonly url: string,
    /** PEM. */
    readonly ca: string,
    readonly token: string,
  ) {
    this.#agent = new Agent({ ca, keepAlive: true, timeout: 30_000 });
  }

  /** Sends a request and returns the unread answer, whatever its status. */
  open(method: string, path: string, body?: unknown, contentType = 'application/json'): Promise<IncomingMessage> {
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': contentType, 'user-agent': 'tester' };
    return new Promise((resolve, reject) => {
      request(this.url + path, { method, headers, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
  }

  async request(method: string, path: string, body?: unknown, contentType?: string): Promise<Json> {
    const response = await this.open(method, path, body, contentType);
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new ApiError(status, `${method} ${path}: ${status} ${answer}`);
    return response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  }

  async pathOf(target: Target, subresource?: string): Promise<string> {
    const path = typeof target === 'string' ? target : `${await this.#collection(target)}/${target.metadata.name}`;
    return subresource ? `${path}/${subresource}` : path;
  }

  async get(target: Target, subresource?: string): Promise<Json> {
    return this.request('GET', await this.pathOf(target, subresource));
  }

  /** Every object of a kind, in one namespace or in all. */
  async list(
    apiVersion: string,
    kind: string,
    namespace?: string,
    query: Record<string, string> = {},
  ): Promise<Json[]> {
    const path = await this.#collection({ apiVersion, kind, metadata: { namespace } });
    const { items } = await this.get(`${path}?${new URLSearchParams(query).toString()}`);
    return items.map((item: Json) => ({ apiVersion, kind, ...item }));
  }

  async create<T extends Ref>(object: T): Promise<Json> {
    return this.request('POST', `${await this.#collection(object)}?fieldValidation=Strict`, object);
  }

  /** Creates many objects in parallel, Namespaces first. Results keep the objects' order. */
  async createAll<T extends Ref>(objects: readonly T[]): Promise<Json[]> {
    const created = new Map<T, Json>();
    for (const first of [true, false]) {
      const batch = objects.filter(({ kind }) => (kind === 'Namespace') === first);
      await inParallel(batch, async (object) => created.set(object, await this.create(object)));
    }
    return objects.map((object) => created.get(object));
  }

  /** A merge patch, or a JSON Patch if `patch` is an array. */
  async patch(target: Target, patch: object, subresource?: string): Promise<Json> {
    const type = Array.isArray(patch) ? 'json-patch' : 'merge-patch';
    return this.request('PATCH', await this.pathOf(target, subresource), patch, `application/${type}+json`);
  }

  /** Sets annotations; null removes one. */
  annotate(target: Target, annotations: Record<string, string | null>): Promise<Json> {
    return this.patch(target, { metadata: { annotations } });
  }

  /** Server-side apply. */
  async apply<T extends Ref>(object: T, { manager = 'tester', force = false } = {}): Promise<Json> {
    const path = `${await this.pathOf(object)}?fieldManager=${manager}&force=${force}`;
    return this.request('PATCH', path, object, 'application/apply-patch+yaml');
  }

  async delete(target: Target): Promise<Json> {
    return this.request('DELETE', `${await this.pathOf(target)}?gracePeriodSeconds=0&propagationPolicy=Background`);
  }

  async replicas(target: Target): Promise<number> {
    return (await this.get(target)).spec.replicas;
  }

  closeConnections(): void {
    this.#agent.destroy();
  }

  async #collection({ apiVersion, kind, metadata }: Ref): Promise<string> {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    if (!this.#resources.has(`${apiVersion} ${kind}`)) {
      for (const resource of (await this.get(root)).resources) {
        if (!resource.name.includes('/')) this.#resources.set(`${apiVersion} ${resource.kind}`, resource);
      }
    }
    const resource = this.#resources.get(`${apiVersion} ${kind}`);
    if (!resource) throw new ApiError(404, `${apiVersion} has no kind ${kind}`);
    const scope = resource.namespaced && metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
    return `${root}${scope}/${resource.name}`;
  }
}
