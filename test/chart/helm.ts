import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import type { Json } from '../support/api.ts';
import { findBinaries } from '../support/binaries.ts';
import { PROJECT_ROOT } from '../support/cli.ts';
import { runOrThrow, scratchFolder } from '../support/processes.ts';

export const CHART = join(PROJECT_ROOT, 'chart');
export const PY_VALUES = join(import.meta.dirname, 'values/py.yaml');
export const GO_VALUES = join(import.meta.dirname, 'values/go.yaml');

/** Helm's flags for values, each given as an object or as the path of a file. */
export function valueFlags(...values: readonly (object | string)[]): string[] {
  return values.flatMap((given) => {
    if (typeof given === 'string') return ['--values', given];
    const file = join(scratchFolder(), 'values.json');
    writeFileSync(file, JSON.stringify(given));
    return ['--values', file];
  });
}

/** The objects of the release `ebb` in the namespace `ops`. It needs no cluster. */
export async function render(...values: readonly (object | string)[]): Promise<Json[]> {
  const args = ['template', 'ebb', CHART, '--namespace=ops', ...valueFlags(...values)];
  return loadAll(await runOrThrow(findBinaries(['helm']).helm, args)).filter(Boolean);
}

export const ofKind = (objects: readonly Json[], kind: string): Json[] => objects.filter((each) => each.kind === kind);

export const containerOf = (objects: readonly Json[]): Json =>
  ofKind(objects, 'Deployment')[0].spec.template.spec.containers[0];

/** The resources, such as `deployments.apps`, on which any of the roles allows `verb`. */
export function allowed(objects: readonly Json[], verb: string): string[] {
  const rules = objects.flatMap(({ rules: own = [] }) => own).filter(({ verbs }) => verbs.includes(verb));
  const names = rules.flatMap(({ apiGroups: [group], resources }) =>
    resources.map((resource: string) => (group ? `${resource}.${group}` : resource)),
  );
  return [...new Set<string>(names)].sort();
}
