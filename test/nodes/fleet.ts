import type { Json } from '../support/api.ts';
import type { Cluster } from '../support/cluster.ts';
import { type CrdName, customObject, installCrds } from '../support/crds.ts';
import { controlledBy, manifest, namespace, type ObjectOptions, pod } from '../support/objects.ts';

export const CAPI = 'cluster.x-k8s.io';
export const MARK = `${CAPI}/delete-machine`;
export const MIN = `${CAPI}/cluster-api-autoscaler-node-group-min-size`;
export const MAX = `${CAPI}/cluster-api-autoscaler-node-group-max-size`;
export const bounds = (min: number, max: number) => ({ [MIN]: String(min), [MAX]: String(max) });

export function installNodeGroupCrds(cluster: Cluster): Promise<void> {
  const names = ['clusters', 'machines', 'machinesets', 'machinedeployments', 'machinepools'];
  return installCrds(cluster, [...names.map((name) => `${name}.${CAPI}` as CrdName), 'nodepools.karpenter.sh']);
}

export interface FleetOptions extends ObjectOptions {
  kind?: 'machinedeployments' | 'machinesets' | 'machinepools';
  /** Gives the group a topology entry with these fields, and plays the topology controller once. */
  entry?: Json;
  /** Annotations of the group's class. */
  inherited?: Record<string, string>;
  /** Where the Nodes are, if not beside their Machines. */
  nodesIn?: Cluster | 'nowhere';
  finalizers?: string[];
}

let fleets = 0;

/** A Cluster with one group, its Machines and their Nodes, in a namespace of its own. No controller acts on them. */
export class Fleet {
  readonly namespace = `fleet${++fleets}`;
  capiCluster: Json;
  group: Json;
  machines: Json[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly options: FleetOptions,
  ) {}

  static async create(cluster: Cluster, size: number, options: FleetOptions = {}): Promise<Fleet> {
    const fleet = new Fleet(cluster, options);
    await fleet.#create(size);
    return fleet;
  }

  /** Both the Node and its Machine have this name. */
  node(index: number): string {
    return `${this.namespace}-${String(index).padStart(2, '0')}`;
  }

  async entry(): Promise<Json> {
    return (await this.cluster.get(this.capiCluster)).spec.topology.workers.machineDeployments[1];
  }

  replicas(): Promise<number> {
    return this.cluster.replicas(this.group);
  }

  /** The indexes of the Machines that carry a delete mark. */
  async marked(): Promise<number[]> {
    return (await this.#list()).filter(({ metadata }) => metadata.annotations?.[MARK] !== undefined).map(indexOf);
  }

  async standing(): Promise<number[]> {
    return (await this.#list()).filter(({ metadata }) => !metadata.deletionTimestamp).map(indexOf);
  }

  addPod(index: number, name: string, options: ObjectOptions = {}): Promise<Json> {
    const { nodesIn = this.cluster } = this.options;
    return (nodesIn as Cluster).create(
      pod(`default/${this.namespace}-${name}`, { ...options, spec: { nodeName: this.node(index) } }),
    );
  }

  /** Plays the MachineSet controller once: those being deleted go first, then marked ones, then any, each by name. */
  async shrink(): Promise<void> {
    const replicas = await this.replicas();
    const machines = await this.#list();
    const rank = ({ metadata }: Json) => (metadata.deletionTimestamp ? 0 : metadata.annotations?.[MARK] ? 1 : 2);
    for (const machine of machines.toSorted((a, b) => rank(a) - rank(b)).slice(0, machines.length - replicas)) {
      await this.cluster.delete(machine);
      await this.cluster.delete(`/api/v1/nodes/${machine.metadata.name}`);
    }
  }

  /** Plays the topology controller once. */
  async followTopology(): Promise<void> {
    const { replicas, metadata: declared } = await this.entry();
    const metadata = {
      labels: { ...TOPOLOGY_LABELS, ...declared?.labels },
      annotations: { ...this.options.inherited, ...declared?.annotations },
    };
    const { apiVersion, kind } = this.group;
    const identity = { name: 'workers', namespace: this.namespace };
    await this.cluster.apply(
      { apiVersion, kind, metadata: { ...identity, ...metadata }, spec: { replicas, template: { metadata } } },
      { manager: 'capi-topology', force: true },
    );
  }

  #list(): Promise<Json[]> {
    return this.cluster.list(`${CAPI}/v1beta2`, 'Machine', this.namespace);
  }

  async #create(size: number): Promise<void> {
    const { cluster, options } = this;
    const { kind = 'machinedeployments', entry, nodesIn = cluster, finalizers } = options;
    const make = (plural: string, name: string, more?: ObjectOptions) =>
      customObject(`${plural}.${CAPI}` as CrdName, `${this.namespace}/${name}`, more);
    const machineDeployments = [
      { name: 'other', class: 'worker', replicas: 7 },
      { name: 'workers', class: 'worker', ...entry },
    ];
    const topology = entry && { classRef: { name: 'small' }, version: 'v1.34.0', workers: { machineDeployments } };
    await cluster.create(namespace(this.namespace));
    this.capiCluster = await cluster.create(make('clusters', 'main', { spec: { topology } }));
    this.group = await cluster.create(make(kind, 'workers', { ...options, spec: { replicas: size, ...options.spec } }));
    if (entry) await this.followTopology();
    const owned = { ownerReferences: [controlledBy(this.group)], spec: { replicas: size } };
    const owner = kind === 'machinedeployments' ? await cluster.create(make('machinesets', 'set', owned)) : this.group;
    const add = async (index: number) => {
      const name = this.node(index);
      const spec = { providerID: `test://zone/${name}` };
      const machine = make('machines', name, { ownerReferences: [controlledBy(owner)], spec });
      await cluster.create({ ...machine, metadata: { ...machine.metadata, finalizers } });
      if (nodesIn !== 'nowhere') await nodesIn.create(manifest('v1', 'Node', name, spec));
      return cluster.patch(machine, { status: { nodeRef: { name } } }, 'status');
    };
    this.machines = await Promise.all(Array.from({ length: size }, (_, index) => add(index)));
  }
}

const TOPOLOGY_LABELS = { [`topology.${CAPI}/owned`]: '', [`topology.${CAPI}/deployment-name`]: 'workers' };

const indexOf = ({ metadata }: Json): number => Number(metadata.name.slice(-2));
