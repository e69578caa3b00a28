import type { Cluster } from '../test/support/cluster.ts';

/** A request as the API server's audit log gives it. Times are in milliseconds since the epoch. */
export interface Request {
  user: string;
  verb: string;
  resource?: string;
  namespace?: string;
  name?: string;
  /** Whether it changed a Deployment. */
  wrote: boolean;
  received: number;
  answered: number;
}

/** The requests that the API server handles from now on. */
export class Traffic {
  readonly #requests: Request[] = [];
  readonly #readNew: ReturnType<Cluster['followAuditLog']>;

  constructor(cluster: Cluster) {
    this.#readNew = cluster.followAuditLog();
  }

  from(user: string): Request[] {
    for (const event of this.#readNew()) {
      const { verb, stage, objectRef: { resource, namespace, name } = {} as Partial<Request> } = event;
      // A watch is logged twice, and counts when it starts.
      if (verb === 'watch' && stage !== 'ResponseStarted') continue;
      const wrote =
        resource === 'deployments' && ['patch', 'update'].includes(verb) && event.responseStatus?.code === 200;
      const [received, answered] = [Date.parse(event.requestReceivedTimestamp), Date.parse(event.stageTimestamp)];
      this.#requests.push({ user: event.user.username, verb, resource, namespace, name, wrote, received, answered });
    }
    return this.#requests.filter((request) => request.user === user);
  }

  /** Successful writes to the fleet. */
  fleetWrites(user: string): Request[] {
    return this.from(user).filter(({ wrote, namespace }) => wrote && namespace?.startsWith('team-'));
  }
}
