import { closeSync, openSync, readSync, statSync } from 'node:fs';
import type { Json } from './api.ts';

/** Returns a function that gives the events after the byte `offset`, each call those that are new since the last. */
export function followAuditLog(path: string, offset = statSync(path).size): () => Json[] {
  return () => {
    const buffer = Buffer.alloc(statSync(path).size - offset);
    const file = openSync(path, 'r');
    readSync(file, buffer, { position: offset });
    closeSync(file);
    const wholeLines = buffer.lastIndexOf('\n') + 1;
    offset += wholeLines;
    return buffer
      .toString('utf8', 0, wholeLines)
      .split('\n')
      .flatMap((line) => {
        // A line can begin with a fragment: what a killed server left, or the end of an event from before `offset`.
        const start = line.lastIndexOf('{"kind":"Event"');
        return start < 0 ? [] : [JSON.parse(line.slice(start))];
      });
  };
}
