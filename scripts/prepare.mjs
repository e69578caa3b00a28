// Builds the package when npm installs it from source. A global install needs help, since npm then fetches no tools.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';

const { npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;

if (isGlobal === 'true' && copies !== 'true' && basename(process.cwd()).startsWith('git-clone')) {
  // npm would report success and leave a link to this temporary clone, which it then deletes.
  console.error('To install kube-ebb globally from a git URL, add --install-links to the npm command.');
  process.exit(1);
}
if (!existsSync('node_modules')) await import('./install.mjs');
await import('./build.mjs');
