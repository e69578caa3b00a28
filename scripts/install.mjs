// Runs `npm ci` unless node_modules already matches the lock file, so that one command works in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

const current = Object.entries(readJson('package-lock.json').packages).every(([folder, locked]) => {
  const manifest = join(folder, 'package.json');
  // Optional packages are mostly other platforms' binaries.
  return folder === '' || (existsSync(manifest) ? readJson(manifest).version === locked.version : locked.optional);
});

if (!current) {
  // The first two undo what an enclosing `npm install --global` leaves in the environment.
  const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  process.exitCode = spawnSync('npm', ['ci', ...flags], { stdio: 'inherit' }).status ?? 1;
}
