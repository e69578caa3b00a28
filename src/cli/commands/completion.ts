import { defineCommand } from '../command.ts';

export const completionCommand = defineCommand({
  name: 'completion',
  summary: 'Print the completion script for bash, zsh or fish',
  description:
    'Print the completion script for bash, zsh or fish. "kubectl ebb" needs none: kubectl\'s own completion finds ' +
    'kubectl_complete-ebb on the PATH.',
  operands: '<SHELL>',
  flags: {},
  examples: [
    ['For bash, add to ~/.bashrc: source <(kube-ebb completion bash)', 'completion bash'],
    ['For zsh, add to ~/.zshrc after compinit: source <(kube-ebb completion zsh)', 'completion zsh'],
    ['For fish, save it as ~/.config/fish/completions/kube-ebb.fish', 'completion fish'],
  ],
  execute: async ({ operands }) => (await import('../completion/scripts.ts')).printScript(operands[0] ?? ''),
});
