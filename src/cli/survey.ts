import type { ConfigProblem } from '../config/error.ts';
import type { Inventory } from '../inventory/inventory.ts';
import { withServedKindNames } from '../inventory/kind-names.ts';
import type { ManifestOptions, ManifestSource } from '../inventory/manifest-source.ts';
import { labelsOf, type Workload } from '../kinds/workload.ts';
import type { Context } from '../policy/context.ts';
import { compilePolicy, type Policy } from '../policy/policy.ts';
import { selects } from '../policy/selector.ts';
import { emptyScopeWarnings, scopeWarnings } from '../reports/scope-warnings.ts';
import type { Instant } from '../schedule/timeline.ts';
import type { Invocation } from './command.ts';
import { UsageError } from './errors.ts';
import type { CONNECTION_FLAGS } from './flags/common.ts';
import type { FlagValues } from './flags/flag.ts';
import type { FILE_FLAGS, SELECTION_FLAGS } from './flags/view.ts';
import { connectionOptions } from './options/connection.ts';
import { policySettings, type SettingsInvocation } from './options/settings.ts';
import { readConfig } from './read-config.ts';

export type SurveyInvocation = SettingsInvocation &
  Invocation<FlagValues<typeof CONNECTION_FLAGS & typeof SELECTION_FLAGS & typeof FILE_FLAGS>>;

/** One look at a cluster or at manifests, as the controller would see it under the same flags. */
export interface Survey {
  readonly context: Context;
  readonly inventory: Inventory;
  /** Those that `-n`, `-A` and `-l` choose. */
  readonly workloads: readonly Workload[];
  /** Signs that the flags, or the choice of what to look at, are not what was meant. */
  readonly scopeWarnings: readonly string[];
  readonly configWarnings: readonly ConfigProblem[];
  /** Absent for a cluster. */
  readonly files: ManifestSource | undefined;
}

interface Reading extends Pick<Survey, 'inventory' | 'configWarnings' | 'files'> {
  readonly policy: Policy;
  /** The namespaces that were chosen. Empty means all. */
  readonly namespaces: readonly string[];
}

type ManifestListener = (policy: Policy) => ManifestOptions['onManifest'];

export async function survey(invocation: SurveyInvocation, at: Instant, listener?: ManifestListener): Promise<Survey> {
  const { flags } = invocation;
  const { policy, namespaces, ...reading } = flags.filename
    ? await readFiles(flags.filename, invocation, at, listener)
    : await readCluster(invocation, at);
  const { inventory, files } = reading;
  const workloads = [...inventory.workloads()].filter(
    (workload) =>
      (namespaces.length === 0 || namespaces.includes(workload.namespace)) &&
      selects(flags.selector, labelsOf(workload)),
  );
  // Only a look at all that the controller covers can tell that a pattern matches nothing.
  const isWhole = !flags.selector && (namespaces.length === 0 || namespaces === policy.settings.namespaces);
  const where = namespaces.length > 0 ? ` in namespace ${namespaces.join(', ')}` : '';
  const warnings = [
    ...[...(files?.passedOver ?? [])].map(
      ({ plural }) => `some ${plural} have settings, but ${plural} is not in --include-resources`,
    ),
    ...(isWhole ? scopeWarnings(policy, inventory) : emptyScopeWarnings(policy, workloads, where)),
  ];
  return { ...reading, context: { policy, surroundings: inventory }, workloads, scopeWarnings: warnings };
}

/** What `-A` or `-n` chooses, if either was given. As with kubectl, `-A` wins. */
function chosenNamespaces({ flags }: SurveyInvocation): readonly string[] | undefined {
  const name = flags['in-namespace'];
  if (name !== undefined && !/^[a-z\d][a-z\d-]*$/.test(name)) {
    throw new UsageError('-n takes the name of one namespace; for several, use --namespace=a,b or -A');
  }
  if (flags['all-namespaces']) return [];
  return name === undefined ? undefined : [name];
}

async function readFiles(
  paths: readonly string[],
  invocation: SurveyInvocation,
  at: Instant,
  listener: ManifestListener | undefined,
): Promise<Reading> {
  const { flags } = invocation;
  const namespaces = chosenNamespaces(invocation) ?? [];
  const settings = policySettings(invocation);
  const { config, configWarnings } = await readConfig(flags.config, settings, at);
  const policy = compilePolicy(settings, config);
  const { loadManifests } = await import('../inventory/manifest-source.ts');
  const only = settings.namespaces.length === 1 ? settings.namespaces[0] : undefined;
  const files = await loadManifests(paths, policy, {
    recursive: flags.recursive ?? true,
    namespace: flags['in-namespace'] ?? only ?? 'default',
    onManifest: listener?.(policy),
  });
  return { policy, configWarnings, inventory: files.inventory, namespaces, files };
}

async function readCluster(invocation: SurveyInvocation, at: Instant): Promise<Reading> {
  const { flags, log } = invocation;
  const chosen = chosenNamespaces(invocation);
  const settings = policySettings(invocation);
  const { config, configWarnings } = await readConfig(flags.config, settings, at);
  // Bad flags are reported before a bad kubeconfig, unless only the cluster can tell.
  if (config.kinds.length === 0) compilePolicy(settings, config);
  const [{ connect }, { Discovery }, { ClusterSource }] = await Promise.all([
    import('./connect.ts'),
    import('../kube/discovery.ts'),
    import('../inventory/cluster-source.ts'),
  ]);
  const client = await connect(connectionOptions(flags));
  try {
    const discovery = new Discovery(client);
    const policy = compilePolicy(await withServedKindNames(settings, config, discovery), config);
    const scope = policy.settings.namespaces;
    const namespaces = chosen ?? (scope.length > 0 ? scope : [client.connection.namespace]);
    const notices: (() => void)[] = [];
    const source = new ClusterSource(client, policy, {
      discovery,
      namespaces,
      onNotice: ({ level, message }) => notices.push(() => log[level](message)),
    });
    await source.load();
    // The failure is among the notices too, and should be the only line.
    if (source.failure) throw source.failure;
    for (const show of notices) show();
    return { policy, configWarnings, inventory: source.inventory, namespaces, files: undefined };
  } finally {
    client.close();
  }
}
