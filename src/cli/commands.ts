import type { Command } from './command.ts';
import { completionCommand } from './commands/completion.ts';
import { explainCommand } from './commands/explain.ts';
import { lintCommand } from './commands/lint.ts';
import { migrateCommand } from './commands/migrate.ts';
import { nodesRemoveCommand } from './commands/nodes-remove.ts';
import { planCommand } from './commands/plan.ts';
import { restoreCommand } from './commands/restore.ts';
import { resumeCommand } from './commands/resume.ts';
import { runCommand } from './commands/run.ts';
import { savingsCommand } from './commands/savings.ts';
import { sleepCommand } from './commands/sleep.ts';
import { statusCommand } from './commands/status.ts';
import { uiCommand } from './commands/ui.ts';
import { wakeCommand } from './commands/wake.ts';
import { webhookCommand } from './commands/webhook.ts';

/** In the order of `--help`. */
export const COMMANDS: readonly Command[] = [
  statusCommand,
  explainCommand,
  wakeCommand,
  sleepCommand,
  resumeCommand,
  savingsCommand,
  runCommand,
  planCommand,
  lintCommand,
  migrateCommand,
  nodesRemoveCommand,
  webhookCommand,
  uiCommand,
  restoreCommand,
  completionCommand,
];
