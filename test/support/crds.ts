import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import type { Api, Json } from './api.ts';
import { CUSTOM_KINDS, type CustomKind } from './custom-kinds.ts';
import { eventually } from './eventually.ts';
import { manifest, type ObjectOptions } from './objects.ts';

export type CrdName = keyof typeof CUSTOM_KINDS;

const groupOf = (name: string): string => name.slice(name.indexOf('.') + 1);

/** A CRD with the kind's real names, versions and subresources, which accepts any fields. */
export function minimalCrd(
  name: string,
  { kind, versions, shortNames, clusterScoped, scale, plainStatus }: Omit<CustomKind, 'spec'>,
): Json {
  const group = groupOf(name);
  const annotations = group.endsWith('.k8s.io') ? { 'api-approved.kubernetes.io': 'unapproved, for tests' } : undefined;
  const subresources = {
    status: plainStatus ? undefined : {},
    scale: scale && { specReplicasPath: `.spec.${scale}`, statusReplicasPath: '.status.replicas' },
  };
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = {
    group,
    scope: clusterScoped ? 'Cluster' : 'Namespaced',
    names: { kind, plural: name.split('.')[0], shortNames },
    versions: versions.map((version, at) => ({ name: version, served: true, storage: at === 0, subresources, schema })),
  };
  return manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', name, spec, { annotations });
}

/** The upstream CRD if the folder KUBE_EBB_TEST_CRDS holds `<name>.yaml`, else the minimal one. */
export function crd(name: CrdName): Json {
  const folder = process.env.KUBE_EBB_TEST_CRDS;
  const upstream = folder && join(folder, `${name}.yaml`);
  if (upstream && existsSync(upstream)) return loadAll(readFileSync(upstream, 'utf8')).find(Boolean);
  return minimalCrd(name, CUSTOM_KINDS[name]);
}

/** Installs CRDs, given by name or in full, and waits until they are served. */
export async function installCrds(cluster: Api, crds: readonly (CrdName | object)[]): Promise<void> {
  const install = async (definition: Json): Promise<void> => {
    await cluster.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definition);
    const { group, names, versions } = definition.spec;
    const stored = versions.find(({ storage }: Json) => storage).name;
    await eventually(async () => {
      const { resources } = await cluster.get(`/apis/${group}/${stored}`);
      const { groups } = await cluster.get('/apis');
      await cluster.get(`/apis/${group}/${stored}/${names.plural}`);
      return (
        resources.some(({ name }: Json) => name === names.plural) && groups.some(({ name }: Json) => name === group)
      );
    });
  };
  await Promise.all(crds.map((entry) => install(typeof entry === 'string' ? crd(entry) : entry)));
}

/**
 * The smallest object that both the minimal and the upstream CRD accept, as in
 * `customObject('rollouts.argoproj.io', 'shop/api', { spec: { replicas: 3 } })`.
 */
export function customObject(name: CrdName, id: string, options?: ObjectOptions): Json {
  const { kind, versions, spec }: CustomKind = CUSTOM_KINDS[name];
  return manifest(`${groupOf(name)}/${versions[0]}`, kind, id, spec(id.slice(id.indexOf('/') + 1)), options);
}
