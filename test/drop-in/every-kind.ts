import type { Json } from '../support/api.ts';
import { type CrdName, customObject } from '../support/crds.ts';
import { cronJob, daemonSet, deployment, hpa, job, manifest, statefulSet } from '../support/objects.ts';

export const CRDS: CrdName[] = [
  'scaledobjects.keda.sh',
  'rollouts.argoproj.io',
  'stacks.zalando.org',
  'autoscalingrunnersets.actions.github.com',
  'prometheuses.monitoring.coreos.com',
  'postgresqls.acid.zalan.do',
  'kafkaconnects.kafka.strimzi.io',
  'kafkamirrormaker2s.kafka.strimzi.io',
  'kafkabridges.kafka.strimzi.io',
  'gateways.gateway.networking.k8s.io',
];

const SHARED =
  'deployments,statefulsets,daemonsets,cronjobs,jobs,horizontalpodautoscalers,poddisruptionbudgets,' +
  'scaledobjects,rollouts,stacks,autoscalingrunnersets';

/** All that each predecessor takes for `--include-resources`. */
export const RESOURCES = {
  py: SHARED,
  go: `${SHARED},prometheuses,postgresqls,kafkaconnects,kafkamirrormaker2s,kafkabridges,services,ingresses,gateways`,
};

export const MARKER = 'downscaler/original-replicas';
export const PAUSE = 'autoscaling.keda.sh/paused-replicas';

type Patch = { annotations?: Record<string, string>; spec?: Json };

/** An object by day, and the merge patch that each predecessor was seen to make of it at night. */
export interface Specimen {
  day: Json;
  py?: Patch;
  go?: Patch;
}

const asleep = (marker: string, spec: Json, annotations = {}): Patch => ({
  annotations: { [MARKER]: marker, ...annotations },
  spec,
});
const both = (day: Json, night: Patch): Specimen => ({ day, py: night, go: night });
const onNoNode = (key: string): Json => ({ template: { spec: { nodeSelector: { [key]: 'true' } } } });

/** Every kind that either predecessor puts to sleep. */
export function specimens(namespace: string): Specimen[] {
  const id = (name: string): string => `${namespace}/${name}`;
  const three = (name: CrdName): Json => customObject(name, id('custom'), { spec: { replicas: 3 } });
  const fromThree = asleep('3', { replicas: 0 });
  const suspended = { py: asleep('1', { suspend: true }), go: asleep('false', { suspend: true }) };
  const budget = (name: string, spec: Json): Json => manifest('policy/v1', 'PodDisruptionBudget', id(name), spec);
  const toOne = { 'downscaler/downtime-replicas': '1', 'downscaler/downscale-replicas': '1' };
  const backend = { service: { name: 'web', port: { number: 80 } } };
  return [
    both(deployment(id('web'), { replicas: 3 }), fromThree),
    both(statefulSet(id('db'), { replicas: 3 }), fromThree),
    both(three('rollouts.argoproj.io'), fromThree),
    both(three('stacks.zalando.org'), fromThree),
    both(hpa(id('scaled'), { annotations: toOne }), asleep('2', { minReplicas: 1 })),
    both(budget('count', { minAvailable: 2 }), asleep('2', { minAvailable: 0 })),
    both(budget('share', { minAvailable: '50%' }), asleep('50%', { minAvailable: 0 })),
    both(
      customObject('autoscalingrunnersets.actions.github.com', id('runners'), { spec: { minRunners: 2 } }),
      asleep('2', { minRunners: 0 }),
    ),
    { day: cronJob(id('report')), ...suspended },
    { day: job(id('import')), ...suspended },
    {
      day: daemonSet(id('agent')),
      py: asleep('1', onNoNode('kube-downscaler-non-existent')),
      go: asleep('false', onNoNode('downscaler/match-none')),
    },
    both(customObject('scaledobjects.keda.sh', id('active')), asleep('-1', {}, { [PAUSE]: '0' })),
    {
      day: customObject('scaledobjects.keda.sh', id('paused'), { annotations: { [PAUSE]: '3' } }),
      py: asleep('3', {}, { [PAUSE]: '0', 'downscaler/original-pause-replicas': '3' }),
      go: asleep('3', {}, { [PAUSE]: '0' }),
    },
    { day: three('prometheuses.monitoring.coreos.com'), go: fromThree },
    { day: three('kafkaconnects.kafka.strimzi.io'), go: fromThree },
    { day: three('kafkamirrormaker2s.kafka.strimzi.io'), go: fromThree },
    { day: three('kafkabridges.kafka.strimzi.io'), go: fromThree },
    {
      day: customObject('postgresqls.acid.zalan.do', id('orders'), { spec: { numberOfInstances: 2 } }),
      go: asleep('2', { numberOfInstances: 0 }),
    },
    {
      day: manifest('v1', 'Service', id('public'), { type: 'LoadBalancer', ports: [{ port: 80 }] }),
      go: asleep('LoadBalancer', { type: 'ClusterIP' }),
    },
    {
      day: manifest('networking.k8s.io/v1', 'Ingress', id('site'), {
        ingressClassName: 'nginx',
        defaultBackend: backend,
      }),
      go: asleep('nginx', { ingressClassName: 'kube-downscaler-ingress-class' }),
    },
    {
      day: customObject('gateways.gateway.networking.k8s.io', id('edge')),
      go: asleep('public', { gatewayClassName: 'kube-downscaler-gateway-class' }),
    },
  ];
}
