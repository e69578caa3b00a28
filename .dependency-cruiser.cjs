// The import rules that docs/architecture.md describes.
const core = ['schedule', 'kinds', 'policy', 'kube', 'documents'];
const belowServers = [...core, 'config', 'inventory', 'nodes', 'controller'];
const mayImport = {
  schedule: [],
  kinds: [],
  kube: [],
  documents: [],
  policy: ['schedule', 'kinds'],
  config: ['schedule', 'kinds', 'policy', 'documents'],
  inventory: core,
  nodes: ['kube', 'kinds'],
  controller: belowServers,
  reports: belowServers,
  telemetry: belowServers,
  webhook: [...belowServers, 'telemetry'],
  dashboard: [...belowServers, 'telemetry', 'reports'],
};

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([folder, allowed]) => ({
      name: `layer-${folder}`,
      severity: 'error',
      from: { path: `^src/${folder}/` },
      to: { path: '^src/', pathNot: `^src/(${[folder, ...allowed].join('|')})/` },
    })),
    {
      name: 'pure-folders-do-no-io',
      severity: 'error',
      from: { path: '^src/(schedule|kinds|policy)/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: { exclude: '\\.test\\.ts$', doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
