import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import type { Fault, ProxiedRequest } from '../support/proxy.ts';
import type { WriterAudit } from './audit.ts';
import type { Dice } from './dice.ts';
import type { Fleet } from './fleet.ts';
import type { Replica } from './replica.ts';

export interface Scene {
  cluster: Cluster;
  fleet: Fleet;
  audit: WriterAudit;
  /** Never killed, so that its memory tells of the whole run. */
  survivor: Replica;
  mortal: Replica;
  /** The Lease's path. */
  lease: string;
}

/** Returns once the fault has struck, so that every fault that is counted has happened. */
type Injection = (scene: Scene, dice: Dice) => Promise<unknown>;
type Match = (request: ProxiedRequest) => boolean;

const isPatch: Match = ({ method }) => method === 'PATCH';
const isWatch: Match = (request) => request.isWatch && request.path.startsWith('/apis/apps/');
const isAny: Match = () => true;

const replicasOf = ({ survivor, mortal }: Scene): Replica[] => [survivor, mortal];

function leaderOf(scene: Scene): Promise<Replica> {
  return eventually(async () => {
    const { holderIdentity } = (await scene.cluster.get(scene.lease)).spec;
    return replicasOf(scene).find(({ identity }) => identity === holderIdentity) ?? false;
  });
}

/** Flips schedules until `hasStruck`. */
async function provoke({ fleet }: Scene, hasStruck: () => boolean, namespaces?: string[]): Promise<void> {
  await eventually(async () => {
    await fleet.flip(namespaces);
    return eventually(hasStruck, { timeout: 1200, interval: 5 });
  });
}

/** Gives the next few matching requests of either replica to `strike`, and returns the replica that sent the first. */
async function intercept(
  scene: Scene,
  { match, times = 1, burst }: { match: Match; times?: number; burst?: boolean },
  strike: (replica: Replica) => Fault | void,
): Promise<Replica> {
  const struck: Replica[] = [];
  for (const replica of replicasOf(scene)) {
    replica.fault = (request) => {
      if (struck.length >= times || !match(request)) return;
      struck.push(replica);
      return strike(replica);
    };
  }
  await provoke(scene, () => struck.length > 0, burst ? scene.fleet.namespaces : undefined);
  return struck[0] as Replica;
}

/** Strikes as the first write of a burst arrives. */
const midBurst = (scene: Scene, strike: (writer: Replica) => void): Promise<Replica> =>
  intercept(scene, { match: isPatch, burst: true }, strike);

const answering =
  (fault: Fault, matches: Match[]): Injection =>
  (scene, dice) =>
    intercept(scene, { match: dice.pick(matches), times: dice.between(1, 8) }, () => fault);

/** The world moves on while it is frozen, so that what it wakes up with is stale. */
async function freezeLeader(scene: Scene): Promise<void> {
  const frozen = await midBurst(scene, ({ cli }) => cli.signal('SIGSTOP'));
  const frozenAt = Date.now();
  await eventually(async () => (await leaderOf(scene)) !== frozen);
  await scene.fleet.flip();
  scene.audit.excuseOneWrite(frozen.username, frozenAt);
  frozen.cli.signal('SIGCONT');
}

const ending =
  (signal: NodeJS.Signals): Injection =>
  async (scene) => {
    const { mortal } = scene;
    if ((await leaderOf(scene)) !== mortal) await freezeLeader(scene);
    await midBurst(scene, () => mortal.cli.signal(signal));
    const { code, signal: endedBy, stderr } = await mortal.cli.finished;
    if (code !== 0 && endedBy !== 'SIGKILL') throw new Error(`A replica ended with ${code}:\n${stderr.slice(-3000)}`);
    await mortal.start();
  };

const EXPIRED = { kind: 'Status', apiVersion: 'v1', status: 'Failure', reason: 'Expired', code: 410 };

/** `share` is how often a fault comes in a soak's deck of 200: the slow ones come seldom. */
export const FAULTS = {
  'freeze the leader': { share: 3, inject: freezeLeader },
  'kill the leader': { share: 3, inject: ending('SIGKILL') },
  'terminate the leader': { share: 2, inject: ending('SIGTERM') },
  'restart the API server': {
    share: 1,
    async inject(scene) {
      await midBurst(scene, () => {});
      await scene.cluster.restartApiServer();
    },
  },
  'freeze the API server': {
    share: 3,
    async inject(scene, dice) {
      await midBurst(scene, () => {});
      const thaw = scene.cluster.freezeApiServer();
      await sleep(dice.between(200, 4000));
      thaw();
    },
  },
  'cut all connections': {
    share: 14,
    inject: (scene) => intercept(scene, { match: isPatch }, ({ proxy }) => proxy.cutConnections()),
  },
  'stall all connections': {
    share: 10,
    async inject(scene, dice) {
      const [forMs, forGood] = [dice.between(100, 3000), dice.oneIn(10)];
      await intercept(scene, { match: isPatch }, ({ proxy }) => {
        const resume = proxy.stallConnections();
        if (!forGood) setTimeout(resume, forMs).unref();
      });
    },
  },
  'cut requests': { share: 22, inject: answering('cut', [isPatch, isAny]) },
  'stall requests': { share: 14, inject: answering('stall', [isPatch, isAny]) },
  'drop the answers to writes': { share: 32, inject: answering('drop-answer', [isPatch, ({ isWrite }) => isWrite]) },
  'stall the answers to writes': { share: 14, inject: answering('stall-answer', [isPatch]) },
  'answer 429': { share: 26, inject: answering({ status: 429, headers: { 'retry-after': '1' } }, [isPatch, isAny]) },
  'answer 500': { share: 28, inject: answering({ status: 500 }, [isPatch, isAny]) },
  'answer 410': {
    share: 10,
    async inject(scene, dice) {
      const fault = dice.pick([
        { status: 410, body: EXPIRED },
        { status: 200, body: `${JSON.stringify({ type: 'ERROR', object: EXPIRED })}\n` },
      ]);
      const struck = intercept(scene, { match: isWatch }, () => fault);
      dice.pick(replicasOf(scene)).proxy.cutConnections();
      await struck;
    },
  },
  'rotate the token': {
    share: 18,
    async inject(scene, dice) {
      const replica = dice.pick(replicasOf(scene));
      const bearer = `Bearer ${await replica.rotateToken()}`;
      await provoke(scene, () => replica.proxy.requests.some(({ headers }) => headers.authorization === bearer));
    },
  },
} satisfies Record<string, { share: number; inject: Injection }>;

export type FaultName = keyof typeof FAULTS;

export const FAULT_NAMES = Object.keys(FAULTS) as FaultName[];
