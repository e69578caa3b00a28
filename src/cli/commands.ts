import type { Command } from './command.ts';
import { lintCommand } from './commands/lint.ts';
import { nodesRemoveCommand } from './commands/nodes-remove.ts';
import { planCommand } from './commands/plan.ts';
import { runCommand } from './commands/run.ts';
import { uiCommand } from './commands/ui.ts';

/** In the order of `--help`. */
export const COMMANDS: readonly Command[] = [runCommand, planCommand, lintCommand, nodesRemoveCommand, uiCommand];
