import { findBinaries, MissingBinaries } from './binaries.ts';
import { provideBrowser } from './browser.ts';
import { buildCli } from './cli.ts';

export default function setUp(): void {
  buildCli();
  provideBrowser();
  try {
    // Any download happens here, once, rather than in every worker.
    findBinaries();
  } catch (error) {
    // Each file that starts a cluster fails with the advice; the other tests still run.
    if (!(error instanceof MissingBinaries)) throw error;
  }
}
