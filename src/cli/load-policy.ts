import type { ConfigProblem } from '../config/error.ts';
import { withServedKindNames } from '../inventory/kind-names.ts';
import type { Discovery } from '../kube/discovery.ts';
import { compilePolicy, type Policy } from '../policy/policy.ts';
import { type Config, EMPTY_CONFIG, type PolicySettings } from '../policy/settings.ts';
import type { Instant } from '../schedule/timeline.ts';

export interface PolicySources {
  readonly settings: PolicySettings;
  readonly configFile: string | undefined;
  /** Resolves the short names of the config file's kinds. */
  readonly discovery?: Discovery | undefined;
}

/** The flags and the config file as a policy, with the file's warnings. Throws SettingsError or ConfigError. */
export async function loadPolicy(
  { settings, configFile, discovery }: PolicySources,
  now: Instant,
): Promise<{ policy: Policy; configWarnings: ConfigProblem[] }> {
  const configWarnings: ConfigProblem[] = [];
  let config: Config = EMPTY_CONFIG;
  if (configFile !== undefined) {
    const { loadConfig } = await import('../config/load.ts');
    config = await loadConfig(configFile, now, { settings, onWarning: (warning) => configWarnings.push(warning) });
  }
  const resolved = discovery ? await withServedKindNames(settings, config, discovery) : settings;
  return { policy: compilePolicy(resolved, config), configWarnings };
}
