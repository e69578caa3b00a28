import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { COMMANDS } from './commands.ts';
import { flagsOf, parseRequest } from './request.ts';

const rows = readFileSync(new URL('../../docs/flags.md', import.meta.url), 'utf8')
  .split('\n')
  .filter((line) => line.startsWith('| `--'))
  .map((line) => line.split('|').map((cell) => cell.trim()))
  .map(([, flags, variable]) => ({ name: /--([\w-]+)/.exec(flags)[1], variable: variable.replaceAll('`', '') }));

const flags = COMMANDS.flatMap((command) => Object.entries(flagsOf(command))).filter(([name]) => name !== 'help');

test('docs/flags.md has a row for every flag of every command, and for no other', () => {
  expect(new Set(rows.map(({ name }) => name))).toEqual(new Set(flags.map(([name]) => name)));
});

test("docs/flags.md gives every flag's variable", () => {
  const withVariables = flags.flatMap(([name, { variable }]) => (variable ? [{ name, variable }] : []));
  expect(rows).toEqual(expect.arrayContaining(withVariables));
});

test.each(COMMANDS.flatMap((command) => command.examples.map(([, line]) => [line, command])))(
  'the example `%s` is a valid command line',
  (line, command) => {
    const args = line.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g);
    expect(parseRequest('kube-ebb', args, {}, COMMANDS)).toMatchObject({ type: 'execute', command });
  },
);
