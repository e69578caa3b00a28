import type { PolicySettings } from '../../policy/settings.ts';
import type { SettingsInvocation } from './settings.ts';

/** The settings that are not texts of a scope, each with the flag that gives it. */
const FLAG_OF = {
  dialect: 'dialect',
  instance: 'instance',
  includeResources: 'include-resources',
  namespaces: 'namespace',
  excludeNamespaces: 'exclude-namespaces',
  excludeDeployments: 'exclude-deployments',
  matchingLabels: 'matching-labels',
  unprotect: 'unprotect',
  defaultTimezone: 'default-timezone',
  defaultWeekframe: 'default-weekframe',
  deploymentTimeAnnotation: 'deployment-time-annotation',
  podForceUptime: 'pod-force-uptime',
  upscaleTargetOnly: 'upscale-target-only',
  fluxHold: 'flux-hold',
  argocdHold: 'argocd-hold',
  argocdNamespace: 'argocd-namespace',
} as const satisfies Record<
  Exclude<keyof PolicySettings, 'self' | 'flags' | 'variables'>,
  keyof SettingsInvocation['flags']
>;

/** The controller's settings, with those that a command was given in their place. */
export function overlay(
  published: PolicySettings,
  given: PolicySettings,
  flags: SettingsInvocation['flags'],
): PolicySettings {
  const fields = (Object.keys(FLAG_OF) as (keyof typeof FLAG_OF)[]).filter((one) => flags[FLAG_OF[one]] !== undefined);
  const standing = Object.entries(published.flags).filter(([key]) => !(key in given.variables));
  return {
    ...published,
    ...Object.fromEntries(fields.map((field) => [field, given[field]])),
    flags: { ...Object.fromEntries(standing), ...given.flags },
    variables: { ...published.variables, ...given.variables },
  };
}
