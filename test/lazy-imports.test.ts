import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { PROJECT_ROOT } from './support/cli.ts';

// Such an import has its named exports when run from source and none in the bundle, so no other test would notice.
it('loads no CommonJS package with `await import()`, only modules of ours that import it', () => {
  const folder = join(PROJECT_ROOT, 'dist');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.js'));
  expect(files).not.toEqual([]);
  expect(files.filter((file) => /^export default require_/m.test(readFileSync(join(folder, file), 'utf8')))).toEqual(
    [],
  );
});
