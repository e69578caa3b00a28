import type { Running } from './processes.ts';

/** The loopback URL at which a command that was given port 0 serves `path`. */
export async function urlOf(cli: Running, path: string): Promise<string> {
  const line = await cli.waitForLine(new RegExp(`serving .*${path}.* on `));
  return `http://127.0.0.1:${/:(\d+)$/.exec(line)?.[1]}${path}`;
}

/** Every series by its name as printed, such as `kube_ebb_writes_total{action="wake",result="written"}`. */
export async function scrape(cli: Running): Promise<Record<string, number>> {
  const text = await (await fetch(await urlOf(cli, '/metrics'))).text();
  const samples = [...text.matchAll(/^([^#].*) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, series, value]) => [series, Number(value)]));
}
