import { setFlagsFromString } from 'node:v8';

/**
 * V8 trades memory for speed: it lets the young generation grow to 48 MiB, and the old one to four times what is
 * alive. A service that mostly waits on the network wants the opposite. V8 reads both flags at each collection, so
 * they work after start-up, however the program was started.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}
