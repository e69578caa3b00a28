import { resolveKind } from '../kinds/kind.ts';
import type { Discovery } from '../kube/discovery.ts';
import { qualifiedName } from '../kube/object.ts';
import { knownKinds } from '../policy/policy.ts';
import type { Config, PolicySettings } from '../policy/settings.ts';

/** Only the cluster knows the short names of the config file's kinds. */
export async function withServedKindNames(
  settings: PolicySettings,
  config: Config,
  discovery: Discovery,
): Promise<PolicySettings> {
  if (config.kinds.length === 0) return settings;
  const kinds = knownKinds(config);
  const resolve = async (name: string): Promise<string> => {
    const served = resolveKind(kinds, name) ? undefined : await discovery.resolve(name);
    return served ? qualifiedName(served) : name;
  };
  return { ...settings, includeResources: await Promise.all(settings.includeResources.map(resolve)) };
}
