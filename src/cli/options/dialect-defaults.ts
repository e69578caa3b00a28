import type { DialectName } from '../../policy/settings.ts';

/** How the dialects differ on the command line. How they differ in decisions is in `policy/`. */
export interface DialectDefaults {
  readonly qps: number;
  /** Absent means one second's worth of requests. */
  readonly burst?: number;
  readonly timeoutMs: number;
  readonly dryRunImpliesDebug: boolean;
  /** Many pods set NAMESPACE to their own namespace, and GoKubeDownscaler never took that for its scope. */
  readonly readsNamespaceVariable: boolean;
}

const NATIVE: DialectDefaults = { qps: 0, timeoutMs: 30_000, dryRunImpliesDebug: false, readsNamespaceVariable: true };

const DEFAULTS: Readonly<Record<DialectName, DialectDefaults>> = {
  native: NATIVE,
  py: { ...NATIVE, timeoutMs: 10_000 },
  go: { ...NATIVE, qps: 500, burst: 1000, dryRunImpliesDebug: true, readsNamespaceVariable: false },
};

export function dialectDefaults(dialect: DialectName = 'native'): DialectDefaults {
  return DEFAULTS[dialect];
}
