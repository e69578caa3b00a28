/** A place in a file. The line counts from 1, and is absent when the whole file is meant. */
export interface Position {
  readonly file: string;
  readonly line?: number | undefined;
}

export function formatPosition({ file, line }: Position): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** A file that cannot be used. The message is one line that starts with the place. */
export class DocumentError extends Error {
  override readonly name = 'DocumentError';
  readonly position: Position;
  readonly reason: string;

  constructor(position: Position, reason: string) {
    super(`${formatPosition(position)}: ${reason}`);
    this.position = position;
    this.reason = reason;
  }
}
