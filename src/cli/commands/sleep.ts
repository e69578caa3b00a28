import { defineCommand } from '../command.ts';
import { wakeCommand } from './wake.ts';

export const sleepCommand = defineCommand({
  name: 'sleep',
  summary: 'Put a workload or namespace to sleep for a while',
  description:
    'Put workloads, or with none named the whole namespace, to sleep for a while. Then the schedule applies again. ' +
    'Exits 1 if something outranks the request.',
  operands: '[KIND/NAME...]',
  flags: wakeCommand.flags,
  examples: [
    ['Leave early for the weekend', 'sleep -n shop --until "Mon 08:00"'],
    ['Stop the workers for an hour, and wait until their pods are gone', 'sleep -l tier=worker --for 1h --wait'],
  ],
  execute: async (invocation): Promise<number> => (await import('../override.ts')).override('sleep', invocation),
});
