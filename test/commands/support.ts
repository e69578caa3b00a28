import { expect } from 'vitest';
import type { Json } from '../support/api.ts';
import { type CliOptions, runCli } from '../support/cli.ts';
import { customObject } from '../support/crds.ts';

export const SCALED_OBJECTS = 'scaledobjects.keda.sh';
export const NIGHT = { 'downscaler/downtime': 'always' };
export const OFFICE = { 'downscaler/uptime': 'Mon-Fri 08:00-18:00 Europe/Berlin' };

/** The parsed output of a command that must succeed. */
export async function json(line: string, as: CliOptions): Promise<Json> {
  const { code, stdout, stderr } = await runCli([...line.split(' '), '-ojson'], as);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Scales the Deployment of the same name. */
export const scaledObject = (id: string): Json => customObject(SCALED_OBJECTS, id);
