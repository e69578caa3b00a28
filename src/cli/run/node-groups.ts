import { NodeGroupOrder } from '../../controller/node-group-order.ts';
import { NodeGroupSteps } from '../../controller/node-group-steps.ts';
import { Management } from '../../nodes/management.ts';
import type { Runtime } from './runtime.ts';

export function manageNodeGroups({ options, client, patcher, source, controller, gate, defer }: Runtime): void {
  const warn = (message: string): void => options.log.warn(message);
  new NodeGroupOrder(controller, options.waveTimeoutMs, warn).attach();

  const management = new Management(client, source.environment.discovery, patcher, gate);
  const whereabouts = { node: process.env.NODE_NAME || undefined, pod: options.settings.self };
  const steps = new NodeGroupSteps(management, source.nodeGroups, { whereabouts, limits: options.connection, warn });
  controller.prepare((task) => steps.prepare(task));
  controller.subscribe((outcome) => steps.observe(outcome));
  defer(() => steps.settled());
}
