// Preloaded into a replica. A scraped heap size includes garbage, which would hide a slow leak.
import { Session } from 'node:inspector';

process.on('SIGUSR2', () => {
  const session = new Session();
  session.connect();
  session.post('HeapProfiler.collectGarbage', () => {
    process.stderr.write(`memory ${JSON.stringify(process.memoryUsage())}\n`);
    setImmediate(() => session.disconnect());
  });
});
