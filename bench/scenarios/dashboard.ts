import { launchBrowser } from '../../test/support/browser.ts';
import { startCli } from '../../test/support/cli.ts';
import { range } from '../manifests.ts';
import { kubeEbb } from '../programs.ts';
import { figure, percentile } from '../report.ts';
import type { Bench } from '../scenario.ts';
import { usageOf } from '../usage.ts';

/** Runs in the page: scrolls a line a frame, and gives the milliseconds between frames. */
const SCROLL = `(async () => {
  const gaps = [];
  for (let last = await new Promise(requestAnimationFrame); gaps.length < 300; ) {
    scrollBy(0, 50);
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
})()`;

/** The page in headless Chromium without a GPU, with every namespace unfolded. */
export async function dashboard(bench: Bench): Promise<void> {
  const { cluster, size } = await bench.fleet(bench.options.size);
  const row = (measure: string) => bench.report.row(`Dashboard at ${figure(size)}: ${measure}`);
  const [shown, frame, searched] = [
    row('ms to show the page'),
    row('p95 ms between frames while scrolling'),
    row('ms to show a search'),
  ];
  const server = startCli(['ui', '--address=0'], cluster);
  const browser = await launchBrowser();
  try {
    const link = await server.waitForLine('#token=');
    for (const _ of range(0, bench.options.repeats)) {
      const page = await browser.newPage();
      const timeUntil = async (act: () => Promise<unknown>, text: string): Promise<number> => {
        const start = performance.now();
        await act();
        await page.locator('.lines', { hasText: text }).waitFor();
        return performance.now() - start;
      };
      shown.add(kubeEbb, await timeUntil(() => page.goto(link), 'team-0'));
      await timeUntil(() => page.getByLabel('Workloads of all namespaces').click(), 'service-0');
      frame.add(kubeEbb, percentile(await page.evaluate<number[]>(SCROLL), 0.95));
      const last = `service-${size - 1}`;
      searched.add(kubeEbb, await timeUntil(() => page.getByRole('searchbox').fill(last), last));
      await page.close();
    }
    row('peak MiB of the server').add(kubeEbb, usageOf(server.pid)?.peakMiB ?? Number.NaN);
  } finally {
    await browser.close();
    await server.stop('SIGKILL');
  }
}
