import { type DocumentError, formatPosition } from '../documents/error.ts';
import type { Locator } from '../documents/parse.ts';
import { PREFIX } from '../kinds/annotations.ts';
import { isObject, type JsonObject, textAt, valueAt } from '../kinds/json.ts';
import { groupOf, type Kind, kindOf } from '../kinds/kind.ts';
import { annotationsOf, project, titleOf, type Workload } from '../kinds/workload.ts';
import type { Policy } from '../policy/policy.ts';
import type { Holder } from '../policy/scopes.ts';
import { Inventory } from './inventory.ts';
import { type Manifest, readManifests } from './manifests.ts';
import { observedKinds } from './observed-kinds.ts';

export interface ManifestOptions {
  readonly recursive: boolean;
  /** For manifests that name none. */
  readonly namespace: string;
  /** Told of every object, with whether its annotations are settings: those of a Namespace or a kind that can sleep. */
  readonly onManifest?: ((manifest: Manifest, holder: Holder, holdsSettings: boolean) => void) | undefined;
}

export interface ManifestSource {
  /** What a controller would hold if the manifests were applied in order. */
  readonly inventory: Inventory;
  /** Where each workload and Namespace is written, by its title. */
  readonly locators: ReadonlyMap<string, Locator>;
  /** Kinds that are not included, though an object of theirs has settings. */
  readonly passedOver: ReadonlySet<Kind>;
  readonly warnings: readonly string[];
  readonly errors: readonly DocumentError[];
}

const ENDED_PHASES: readonly unknown[] = ['Succeeded', 'Failed'];

/** Fills an inventory from files, folders and standard input. */
export async function loadManifests(
  paths: readonly string[],
  policy: Policy,
  options: ManifestOptions,
): Promise<ManifestSource> {
  const inventory = new Inventory(policy.kinds);
  const observed = observedKinds(policy);
  const locators = new Map<string, Locator>();
  const passedOver = new Set<Kind>();
  const warnings: string[] = [];
  const placeOf = (locator: Locator): string => formatPosition(locator.positionOf([]));

  const remember = (holder: Holder, locator: Locator): void => {
    const earlier = locators.get(titleOf(holder));
    if (earlier) warnings.push(`${placeOf(locator)}: ${titleOf(holder)} replaces the one at ${placeOf(earlier)}`);
    locators.set(titleOf(holder), locator);
  };

  const addWorkload = (workload: Workload, locator: Locator): void => {
    const hasSettings = (): boolean => Object.keys(annotationsOf(workload)).some((key) => key.startsWith(PREFIX));
    const isIncluded = policy.included.some(({ kind }) => kind === workload.kind);
    if (!isIncluded && hasSettings()) passedOver.add(workload.kind);
    if (!observed.has(workload.kind)) return;
    inventory.put(workload);
    remember(workload, locator);
  };

  const errors = await readManifests(paths, options, (manifest) => {
    const { apiVersion, kind: kindName, object, locator } = manifest;
    const group = groupOf(apiVersion);
    const kind = kindOf(policy.kinds, group, kindName);
    const isNamespace = group === '' && kindName === 'Namespace';
    const written = (key: string): string | undefined =>
      textAt(object, ['metadata', key]) ??
      (valueAt(object, ['metadata', key]) === undefined ? undefined : locator.writtenAs(['metadata', key]));
    const name = written('name') ?? written('generateName') ?? '';
    const namespace = isNamespace || kind?.clusterScoped ? '' : written('namespace') || options.namespace;
    const holder: Holder = { kindName, namespace, name };
    options.onManifest?.(manifest, holder, isNamespace || kind !== undefined);

    if (isNamespace) {
      inventory.putNamespace(name, asCreated(name, object));
      remember(holder, locator);
    } else if (kind) {
      const { deploymentTimeAnnotation } = policy.settings;
      const workload = project(kind, object, { kindName, deploymentTimeAnnotation });
      addWorkload(Object.assign(workload, { namespace, name }), locator);
    } else if (group === '' && kindName === 'Pod') {
      if (!ENDED_PHASES.includes(textAt(object, ['status', 'phase']))) inventory.putPod(namespace, name, object);
    } else if (group === '' && policy.kinds.some((known) => known.name === kindName)) {
      warnings.push(`${placeOf(locator)}: ${titleOf(holder)} is passed over, since its apiVersion names no group`);
    }
  });
  for (const name of inventory.occupiedNamespaces()) {
    if (!inventory.namespace(name)) inventory.putNamespace(name, asCreated(name, {}));
  }
  return { inventory, locators, passedOver, warnings, errors };
}

/** The API server labels every Namespace with its name, and rules select by that. */
function asCreated(name: string, object: JsonObject): unknown {
  const labels = valueAt(object, ['metadata', 'labels']);
  const annotations = valueAt(object, ['metadata', 'annotations']);
  return {
    metadata: { annotations, labels: { ...(isObject(labels) && labels), 'kubernetes.io/metadata.name': name } },
  };
}
