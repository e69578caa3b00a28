import { wakeSpread } from '../../controller/wake-spread.ts';
import { Waves } from '../../controller/waves.ts';
import type { Runtime } from './runtime.ts';

/** The spread comes first, so that a wave's timeout does not run while its namespace waits for its turn. */
export function orderWrites({ controller, options }: Runtime): void {
  if (options.wakeSpreadMs > 0) controller.require(wakeSpread(options.wakeSpreadMs));
  new Waves(controller, options.waveTimeoutMs, (message) => options.log.warn(message)).attach();
}
