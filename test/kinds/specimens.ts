import type { CustomKind } from '../../src/kinds/custom.ts';
import type { Json } from '../support/api.ts';
import { type CrdName, customObject } from '../support/crds.ts';
import {
  cronJob,
  daemonSet,
  deployment,
  hpa,
  job,
  manifest,
  type ObjectOptions,
  selectedPods,
  statefulSet,
} from '../support/objects.ts';

/** An object by day, and what a night must make of it. */
export interface Specimen {
  /** The object's name, which says what is special about it. */
  name: string;
  /** As in `--include-resources`. */
  resource: string;
  object: Json;
  /** What it must contain while asleep. */
  night: Json;
  /** The value of `downscaler/original-replicas` in the native dialect. */
  marker: string;
  /** How logs put the change. */
  says: string;
}

export const NAMESPACE = 'every-kind';
export const PAUSE = 'autoscaling.keda.sh/paused-replicas';

export const CONFIG_KINDS: CustomKind[] = [
  { resource: 'dashboards.example.com', count: 'spec.web.count', default: 2 },
  {
    resource: 'virtualmachines.example.com',
    set: {
      'spec.runStrategy': 'Halted',
      'spec.power.saving.on': true,
      'spec.lease': null,
      'metadata.annotations["example.com/paused"]': 'yes',
    },
  },
];

export const service = (id: string, options?: ObjectOptions): Json =>
  manifest('v1', 'Service', id, { type: 'LoadBalancer', ports: [{ name: 'web', port: 80 }] }, options);
export const budget = (id: string, options?: ObjectOptions): Json =>
  manifest('policy/v1', 'PodDisruptionBudget', id, { selector: { matchLabels: { app: 'none' } } }, options);
export const ingress = (id: string, options?: ObjectOptions): Json =>
  manifest(
    'networking.k8s.io/v1',
    'Ingress',
    id,
    { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    options,
  );
export const dashboard = (id: string, options?: ObjectOptions): Json =>
  manifest('example.com/v1', 'Dashboard', id, { title: 'Sales' }, options);
export const virtualMachine = (id: string, options?: ObjectOptions): Json =>
  manifest('example.com/v1', 'VirtualMachine', id, { runStrategy: 'Always' }, options);

type Build = (id: string, options?: ObjectOptions) => Json;
type Expected = [night: Json, marker: string, says: string];

const built = (
  resource: string,
  build: Build,
  name: string,
  options: ObjectOptions,
  ...expected: Expected
): Specimen => {
  const [night, marker, says] = expected;
  return { name, resource, object: build(`${NAMESPACE}/${name}`, options), night, marker, says };
};
const custom = (crd: CrdName, name: string, options: ObjectOptions, ...expected: Expected): Specimen =>
  built(crd, (id, given) => customObject(crd, id, given), name, options, ...expected);

const count = (field: string, from: number, to = 0): Expected => [
  { spec: { [field]: to } },
  String(from),
  `${from} -> ${to}`,
];
const annotated = (key: string, value: string): Json => ({ metadata: { annotations: { [key]: value } } });
const sized = (size: string, spec: Json): ObjectOptions => ({
  annotations: { 'downscaler/downtime-replicas': size },
  spec,
});

const three = { spec: { replicas: 3 } };
const fromThree = count('replicas', 3);
const suspended: Expected = [{ spec: { suspend: true } }, 'false', 'active -> suspended'];
const internal: Expected = [{ spec: { type: 'ClusterIP' } }, 'LoadBalancer', 'LoadBalancer -> ClusterIP'];
const onNoNode: Expected = [
  { spec: { template: { spec: { nodeSelector: { 'downscaler/match-none': 'true' } } } } },
  'false',
  'active -> on no node',
];
const { template } = selectedPods('daemonset-with-selector');
const linuxOnly = { ...template, spec: { ...template.spec, nodeSelector: { 'kubernetes.io/os': 'linux' } } };
const autoscaler = { minReplicas: 2, maxReplicas: 7, metrics: [{ type: 'CPU', averageUtilization: 50 }] };

export const SPECIMENS: Specimen[] = [
  built('deployments', deployment, 'deployment', three, ...fromThree),
  built('deployments', deployment, 'deployment-kept-at-one', sized('1', { replicas: 3 }), ...count('replicas', 3, 1)),
  built('statefulsets', statefulSet, 'statefulset', three, ...fromThree),
  built('daemonsets', daemonSet, 'daemonset', {}, ...onNoNode),
  built('daemonsets', daemonSet, 'daemonset-with-selector', { spec: { template: linuxOnly } }, ...onNoNode),
  built('cronjobs', cronJob, 'cronjob', {}, ...suspended),
  built('jobs', job, 'job', {}, ...suspended),
  built('horizontalpodautoscalers', hpa, 'hpa', sized('1', { minReplicas: 3 }), ...count('minReplicas', 3, 1)),
  built(
    'poddisruptionbudgets',
    budget,
    'budget',
    { spec: { minAvailable: 2 } },
    { spec: { minAvailable: 0 } },
    '2',
    'minAvailable 2 -> minAvailable 0',
  ),
  built(
    'poddisruptionbudgets',
    budget,
    'budget-in-percent',
    { spec: { minAvailable: '50%' } },
    { spec: { minAvailable: 0 } },
    '50%',
    'minAvailable 50% -> minAvailable 0',
  ),
  built(
    'poddisruptionbudgets',
    budget,
    'budget-opened-to-all',
    sized('100%', { maxUnavailable: 1 }),
    { spec: { maxUnavailable: '100%' } },
    '1',
    'maxUnavailable 1 -> maxUnavailable 100%',
  ),
  built('services', service, 'service', {}, ...internal),
  built(
    'services',
    service,
    'service-with-class-policy-and-ranges',
    {
      spec: {
        loadBalancerClass: 'example.com/balancer',
        externalTrafficPolicy: 'Local',
        loadBalancerSourceRanges: ['192.0.2.0/24'],
        ports: [
          { name: 'tcp', port: 53 },
          { name: 'udp', port: 53, protocol: 'UDP' },
        ],
      },
    },
    ...internal,
  ),
  built(
    'services',
    service,
    'service-without-node-ports',
    {
      annotations: { 'service.beta.kubernetes.io/load-balancer-source-ranges': '192.0.2.0/24' },
      spec: { allocateLoadBalancerNodePorts: false },
    },
    ...internal,
  ),
  built(
    'ingresses',
    ingress,
    'ingress',
    { spec: { ingressClassName: 'nginx' } },
    { spec: { ingressClassName: 'kube-downscaler-ingress-class' } },
    'nginx',
    'class nginx -> class kube-downscaler-ingress-class',
  ),
  custom(
    'gateways.gateway.networking.k8s.io',
    'gateway',
    {},
    { spec: { gatewayClassName: 'kube-downscaler-gateway-class' } },
    'public',
    'class public -> class kube-downscaler-gateway-class',
  ),
  custom('scaledobjects.keda.sh', 'scaledobject', {}, annotated(PAUSE, '0'), '-1', 'active -> paused at 0'),
  custom(
    'scaledobjects.keda.sh',
    'scaledobject-paused-at-one',
    { annotations: { [PAUSE]: '1' } },
    annotated(PAUSE, '0'),
    '1',
    'paused at 1 -> paused at 0',
  ),
  custom(
    'scaledjobs.keda.sh',
    'scaledjob',
    {},
    annotated('autoscaling.keda.sh/paused', 'true'),
    'false',
    'active -> paused',
  ),
  custom('rollouts.argoproj.io', 'rollout', three, ...fromThree),
  custom('rollouts.argoproj.io', 'rollout-without-count', { spec: { replicas: undefined } }, ...count('replicas', 1)),
  custom('cronworkflows.argoproj.io', 'cronworkflow', {}, ...suspended),
  custom('stacks.zalando.org', 'stack', three, ...fromThree),
  custom(
    'stacks.zalando.org',
    'stack-with-autoscaler',
    { spec: { replicas: undefined, autoscaler } },
    ...count('replicas', 7),
  ),
  custom(
    'prometheuses.monitoring.coreos.com',
    'prometheus',
    { spec: { replicas: 3, shards: 2 } },
    { spec: { replicas: 0, shards: 2 } },
    '3',
    '3 -> 0',
  ),
  custom('alertmanagers.monitoring.coreos.com', 'alertmanager', three, ...fromThree),
  custom(
    'autoscalingrunnersets.actions.github.com',
    'runners',
    { spec: { minRunners: 2, maxRunners: 5 } },
    ...count('minRunners', 2),
  ),
  custom(
    'postgresqls.acid.zalan.do',
    'postgresql',
    { spec: { numberOfInstances: 2 } },
    ...count('numberOfInstances', 2),
  ),
  custom(
    'clusters.postgresql.cnpg.io',
    'cloudnativepg',
    {},
    annotated('cnpg.io/hibernation', 'on'),
    'false',
    'active -> hibernating',
  ),
  custom(
    'clusters.postgresql.cnpg.io',
    'cloudnativepg-woken-before',
    { annotations: { 'cnpg.io/hibernation': 'off' } },
    annotated('cnpg.io/hibernation', 'on'),
    'false',
    'active -> hibernating',
  ),
  custom('kafkaconnects.kafka.strimzi.io', 'kafkaconnect', three, ...fromThree),
  custom('kafkamirrormaker2s.kafka.strimzi.io', 'kafkamirrormaker2', three, ...fromThree),
  custom('kafkabridges.kafka.strimzi.io', 'kafkabridge', three, ...fromThree),
  built(
    'dashboards.example.com',
    dashboard,
    'config-count',
    { spec: { web: { count: 4 } } },
    { spec: { web: { count: 0 } } },
    '4',
    '4 -> 0',
  ),
  built(
    'dashboards.example.com',
    dashboard,
    'config-count-by-default',
    { spec: { web: { port: 80 } } },
    { spec: { web: { count: 0 } } },
    '2',
    '2 -> 0',
  ),
  built(
    'virtualmachines.example.com',
    virtualMachine,
    'config-set',
    { spec: { lease: '1h' } },
    { ...annotated('example.com/paused', 'yes'), spec: { runStrategy: 'Halted', power: { saving: { on: true } } } },
    'false',
    'active -> asleep',
  ),
];

export const RESOURCES = [...new Set(SPECIMENS.map(({ resource }) => resource))];

const ownSchedule = (spec: Json): ObjectOptions => ({
  annotations: { 'downscaler/uptime': 'Mon-Fri 08:00-18:00 UTC' },
  spec,
});

/** These need Machines and Nodes around them on a real API server, which test/nodes provides. */
export const NODE_GROUP_SPECIMENS: Specimen[] = [
  custom('machinedeployments.cluster.x-k8s.io', 'machinedeployment', ownSchedule(three.spec), ...fromThree),
  custom('machinesets.cluster.x-k8s.io', 'machineset', ownSchedule(three.spec), ...fromThree),
  custom('machinepools.cluster.x-k8s.io', 'machinepool', ownSchedule(three.spec), ...fromThree),
  custom('nodepools.karpenter.sh', 'static-pool', ownSchedule(three.spec), ...fromThree),
  custom(
    'nodepools.karpenter.sh',
    'dynamic-pool',
    ownSchedule({}),
    { spec: { limits: { cpu: '0' } } },
    'false',
    'active -> launching no nodes',
  ),
];
