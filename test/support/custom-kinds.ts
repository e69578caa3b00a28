import type { Json } from './api.ts';
import { selectedPods } from './objects.ts';

export interface CustomKind {
  kind: string;
  /** The stored version first. */
  versions: string[];
  shortNames?: string[];
  clusterScoped?: true;
  /** Its status is written with the object, and is no subresource. */
  plainStatus?: true;
  /** The field of `spec` behind `/scale`, for kinds that have it. */
  scale?: string;
  /** The smallest `spec` that upstream accepts, with a count where the kind has one. */
  spec: (name: string) => Json;
}

const triggers = [{ type: 'cpu', metadata: { value: '50' } }];
const bootstrapServers = 'kafka:9092';
const kafkaConnect = {
  bootstrapServers,
  groupId: 'group',
  configStorageTopic: 'config',
  statusStorageTopic: 'status',
  offsetStorageTopic: 'offset',
};
const infrastructureRef = { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'TestMachineTemplate', name: 'small' };
const machine = { clusterName: 'main', bootstrap: { dataSecretName: 'bootstrap' }, infrastructureRef };
const machineGroup = (name: string): Json => ({
  clusterName: 'main',
  replicas: 1,
  selector: { matchLabels: { group: name } },
  template: { metadata: { labels: { group: name } }, spec: machine },
});

const v1 = ['v1'];
const v1alpha1 = ['v1alpha1'];
const clusterApi = ['v1beta2', 'v1beta1'];
const scale = 'replicas';

/** By CRD name. */
export const CUSTOM_KINDS = {
  'scaledobjects.keda.sh': {
    kind: 'ScaledObject',
    versions: v1alpha1,
    shortNames: ['so'],
    spec: (name) => ({ scaleTargetRef: { name }, triggers }),
  },
  'scaledjobs.keda.sh': {
    kind: 'ScaledJob',
    versions: v1alpha1,
    shortNames: ['sj'],
    spec: (name) => ({ jobTargetRef: { template: selectedPods(name).template }, triggers }),
  },
  'rollouts.argoproj.io': {
    kind: 'Rollout',
    versions: v1alpha1,
    shortNames: ['ro'],
    scale,
    spec: (name) => ({ replicas: 1, ...selectedPods(name) }),
  },
  'cronworkflows.argoproj.io': {
    kind: 'CronWorkflow',
    versions: v1alpha1,
    shortNames: ['cwf', 'cronwf'],
    spec: () => ({ schedules: ['0 0 1 1 *'], workflowSpec: {} }),
  },
  'applications.argoproj.io': {
    kind: 'Application',
    versions: v1alpha1,
    shortNames: ['app', 'apps'],
    plainStatus: true,
    spec: () => ({ project: 'default', destination: {} }),
  },
  'stacks.zalando.org': { kind: 'Stack', versions: v1, scale, spec: () => ({ replicas: 1, podTemplate: {} }) },
  'prometheuses.monitoring.coreos.com': {
    kind: 'Prometheus',
    versions: v1,
    shortNames: ['prom'],
    scale: 'shards',
    spec: () => ({ replicas: 1 }),
  },
  'alertmanagers.monitoring.coreos.com': {
    kind: 'Alertmanager',
    versions: v1,
    shortNames: ['am'],
    scale,
    spec: () => ({ replicas: 1 }),
  },
  'podmonitors.monitoring.coreos.com': {
    kind: 'PodMonitor',
    versions: v1,
    shortNames: ['pmon'],
    spec: () => ({ selector: {} }),
  },
  'servicemonitors.monitoring.coreos.com': {
    kind: 'ServiceMonitor',
    versions: v1,
    shortNames: ['smon'],
    spec: () => ({ selector: {}, endpoints: [] }),
  },
  'prometheusrules.monitoring.coreos.com': {
    kind: 'PrometheusRule',
    versions: v1,
    shortNames: ['promrule'],
    spec: () => ({}),
  },
  'autoscalingrunnersets.actions.github.com': {
    kind: 'AutoscalingRunnerSet',
    versions: v1alpha1,
    spec: () => ({ minRunners: 1 }),
  },
  'postgresqls.acid.zalan.do': {
    kind: 'postgresql',
    versions: v1,
    shortNames: ['pg'],
    spec: () => ({ numberOfInstances: 1, teamId: 'team', postgresql: { version: '17' }, volume: { size: '1Gi' } }),
  },
  'clusters.postgresql.cnpg.io': { kind: 'Cluster', versions: v1, scale: 'instances', spec: () => ({ instances: 1 }) },
  'kafkabridges.kafka.strimzi.io': {
    kind: 'KafkaBridge',
    versions: v1,
    shortNames: ['kb'],
    scale,
    spec: () => ({ replicas: 1, bootstrapServers }),
  },
  'kafkaconnects.kafka.strimzi.io': {
    kind: 'KafkaConnect',
    versions: v1,
    shortNames: ['kc'],
    scale,
    spec: () => ({ replicas: 1, ...kafkaConnect }),
  },
  'kafkamirrormaker2s.kafka.strimzi.io': {
    kind: 'KafkaMirrorMaker2',
    versions: v1,
    shortNames: ['kmm2'],
    scale,
    spec: () => ({ replicas: 1, target: { alias: 'target', ...kafkaConnect }, mirrors: [] }),
  },
  'gateways.gateway.networking.k8s.io': {
    kind: 'Gateway',
    versions: ['v1', 'v1beta1'],
    shortNames: ['gtw'],
    spec: () => ({ gatewayClassName: 'public', listeners: [{ name: 'http', port: 80, protocol: 'HTTP' }] }),
  },
  'gatewayclasses.gateway.networking.k8s.io': {
    kind: 'GatewayClass',
    versions: ['v1', 'v1beta1'],
    shortNames: ['gc'],
    clusterScoped: true,
    spec: () => ({ controllerName: 'example.com/gateway' }),
  },
  'clusters.cluster.x-k8s.io': {
    kind: 'Cluster',
    versions: clusterApi,
    shortNames: ['cl'],
    spec: () => ({ paused: false }),
  },
  'machines.cluster.x-k8s.io': { kind: 'Machine', versions: clusterApi, shortNames: ['ma'], spec: () => machine },
  'machinesets.cluster.x-k8s.io': {
    kind: 'MachineSet',
    versions: clusterApi,
    shortNames: ['ms'],
    scale,
    spec: machineGroup,
  },
  'machinedeployments.cluster.x-k8s.io': {
    kind: 'MachineDeployment',
    versions: clusterApi,
    shortNames: ['md'],
    scale,
    spec: machineGroup,
  },
  'machinepools.cluster.x-k8s.io': {
    kind: 'MachinePool',
    versions: clusterApi,
    shortNames: ['mp'],
    scale,
    spec: () => ({ clusterName: 'main', replicas: 1, template: { spec: machine } }),
  },
  'nodepools.karpenter.sh': {
    kind: 'NodePool',
    versions: v1,
    clusterScoped: true,
    scale,
    spec: () => ({
      template: {
        spec: { nodeClassRef: { group: 'example.com', kind: 'NodeClass', name: 'small' }, requirements: [] },
      },
    }),
  },
  'kustomizations.kustomize.toolkit.fluxcd.io': {
    kind: 'Kustomization',
    versions: v1,
    shortNames: ['ks'],
    spec: (name) => ({ interval: '10m', prune: true, sourceRef: { kind: 'GitRepository', name } }),
  },
  'helmreleases.helm.toolkit.fluxcd.io': {
    kind: 'HelmRelease',
    versions: ['v2'],
    shortNames: ['hr'],
    spec: (name) => ({ interval: '10m', chartRef: { kind: 'OCIRepository', name } }),
  },
  'certificates.cert-manager.io': {
    kind: 'Certificate',
    versions: v1,
    shortNames: ['cert', 'certs'],
    spec: (name) => ({ secretName: name, issuerRef: { name } }),
  },
  'issuers.cert-manager.io': { kind: 'Issuer', versions: v1, shortNames: ['iss'], spec: () => ({ selfSigned: {} }) },
} satisfies Record<string, CustomKind>;
