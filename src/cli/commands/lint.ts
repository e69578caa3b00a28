import { defineCommand } from '../command.ts';
import { planCommand } from './plan.ts';

export const lintCommand = defineCommand({
  name: 'lint',
  summary: 'Find mistakes in settings',
  description: 'Find mistakes in the settings of manifests, a cluster or a config file. Exits 1 if any is an error.',
  flags: planCommand.flags,
  examples: [
    ['Check a folder of manifests, as in CI', 'lint -f deploy/'],
    ['Check what is piped in, with the config file that it refers to', 'lint -f - --config config.yaml'],
    ['Check the whole cluster', 'lint -A --include-resources=deployments,statefulsets,cronjobs'],
  ],
  execute: async (invocation): Promise<number> => (await import('../lint.ts')).lint(invocation),
});
