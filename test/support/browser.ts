import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MAC_CHROME = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
const ADVICE = 'Install Chromium or Chrome and put it on the PATH, or name its program in CHROME_BIN.';

function onPath(names: readonly string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((file) => existsSync(file));
}

function installWithApt(): void {
  const asRoot = process.getuid?.() === 0 ? [] : ['sudo', '--non-interactive'];
  const apt = (...args: string[]): void => {
    const [program = '', ...rest] = [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args];
    spawnSync(program, rest, { stdio: ['ignore', 'ignore', 2] });
  };
  console.error('Installing chromium with apt-get');
  apt('update');
  apt('-o', 'DPkg::Lock::Timeout=120', 'install', '--yes', '--no-install-recommends', 'chromium');
}

function locate(): string | undefined {
  return process.env.CHROME_BIN || (onPath(NAMES) ?? (existsSync(MAC_CHROME) ? MAC_CHROME : undefined));
}

/** Installs Debian's Chromium where there is no browser and that can be done. A failure shows in `launchBrowser`. */
export function provideBrowser(): void {
  if (!locate() && onPath(['apt-get'])) installWithApt();
}

export async function launchBrowser(): Promise<Browser> {
  const executablePath = locate();
  if (!executablePath) throw new Error(`Cannot find a browser, and apt-get could not install one.\n${ADVICE}`);
  if (!existsSync(executablePath))
    throw new Error(`CHROME_BIN names ${executablePath}, which does not exist.\n${ADVICE}`);
  const { chromium } = await import('playwright-core');
  // Playwright itself turns off updates, sync and other traffic in the background.
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
