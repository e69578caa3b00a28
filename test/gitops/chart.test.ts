import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allowed, containerOf, ofKind, render } from '../chart/helm.ts';
import { PROJECT_ROOT } from '../support/cli.ts';

const APPLICATIONS = 'applications.argoproj.io';

test("the example's values become flags, and a Role beside Argo CD", async () => {
  const objects = await render(join(PROJECT_ROOT, 'examples/gitops/values.yaml'), { waveTimeout: '2m' });
  expect(containerOf(objects).args).toEqual(
    expect.arrayContaining([
      '--argocd-hold',
      '--argocd-namespace=argocd',
      '--flux-hold=true',
      '--wake-spread=10m',
      '--wave-timeout=2m',
    ]),
  );
  const beside = ofKind(objects, 'Role').filter(({ metadata }) => metadata.namespace === 'argocd');
  expect(allowed(beside, 'patch')).toEqual([APPLICATIONS]);
  expect(allowed(ofKind(objects, 'ClusterRole'), 'patch')).not.toContain(APPLICATIONS);
});

test('Applications may be patched only when they are to be held', async () => {
  expect(allowed(await render(), 'patch')).not.toContain(APPLICATIONS);
  expect(allowed(await render({ arguments: ['--argocd-hold'] }), 'patch')).toContain(APPLICATIONS);
  await expect(render({ argocd: { hold: true }, constrainedNamespaces: ['dev'] })).rejects.toThrow('argocd.namespace');
});
