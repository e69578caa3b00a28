import type { Json } from '../support/api.ts';

interface Write {
  user: string;
  at: number;
  uri: string;
}

/** Follows who wrote when, by the API server's own record. */
export class WriterAudit {
  readonly #claims: Write[] = [];
  readonly #writes: Write[] = [];
  readonly #thaws: { user: string; from: number; until: number }[] = [];

  constructor(
    private readonly newEvents: () => Json[],
    private readonly users: readonly string[],
  ) {}

  /** A process that is stopped between asking the gate and the system call sends that one request when it goes on. */
  excuseOneWrite(user: string, frozenAt: number): void {
    this.#thaws.push({ user, from: frozenAt, until: Date.now() + 5000 });
  }

  read(): void {
    for (const { user, verb, objectRef, auditID, requestURI, responseStatus, ...event } of this.newEvents()) {
      if (!this.users.includes(user.username) || ['get', 'list', 'watch'].includes(verb)) continue;
      const write = { user: user.username, uri: requestURI };
      // An attempt counts even if it was refused: the guards must not have to stand in for the election.
      if (objectRef.resource !== 'leases') this.#writes.push({ ...write, at: Number.parseInt(auditID, 10) });
      else if (responseStatus.code < 300)
        this.#claims.push({ ...write, at: Date.parse(event.requestReceivedTimestamp) });
    }
  }

  /** A write is in turn if, when it was sent, its sender was the last to have written the Lease. */
  verdict(): { writes: number; handovers: number; outOfTurn: string[]; excused: number } {
    this.read();
    const claims = this.#claims.toSorted((a, b) => a.at - b.at);
    const terms = claims.filter(({ user }, index) => user !== claims[index - 1]?.user);
    const excuses = new Set(this.#thaws);
    const outOfTurn = this.#writes.flatMap(({ user, at, uri }) => {
      const holder = terms.findLast((term) => term.at <= at)?.user;
      if (holder === user) return [];
      const excuse = [...excuses].find((thaw) => thaw.user === user && thaw.from <= at && at <= thaw.until);
      if (excuse && excuses.delete(excuse)) return [];
      return [`${user} wrote ${uri} at ${new Date(at).toISOString()}, while ${holder ?? 'nobody'} held the Lease`];
    });
    const excused = this.#thaws.length - excuses.size;
    return { writes: this.#writes.length, handovers: Math.max(0, terms.length - 1), outOfTurn, excused };
  }
}
