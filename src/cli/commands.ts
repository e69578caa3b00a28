import type { Command } from './command.ts';
import { runCommand } from './commands/run.ts';

/** In the order of `--help`. */
export const COMMANDS: readonly Command[] = [runCommand];
