import { load, YAMLException } from 'js-yaml';
import { MAX_DEPTH } from './limits.ts';
import { KUBECTL_SCHEMA } from './schemas.ts';

/** Anything but line ends and the characters that YAML treats as plain content. */
const UNUSUAL_CHARACTER = /[^\n -~\u00A1-\u2027\u202A-\uD7FF]/;
const DOCUMENT_START = /---(?: +(?:#.*)?)?\n/y;
/** Also covers the keys of `managedFields`, such as `.` and `k:{"name":"app"}`. */
const KEY = /(?:[\w./][\w./:{}",-]{0,500}|'[\w.]{1,20}'):(?=[ \n])/y;
const DASH = /-[ \n]/y;
const PLAIN = /(?:[\w./$]|--)[^\n :]*(?:(?::(?![ \n])| (?![ \n#]))[^\n :]*){0,500}(?=\n)/y;
const QUOTED = /(?:"[^\n"\\]*"|'[^\n']*')(?=\n)/y;
const EMPTY_MAP = /\{\}(?=\n)/y;
const [SPACE, NEWLINE, HASH] = [0x20, 0x0a, 0x23];
/** The column at the end of the text, which closes every block. */
const END = -1;
/** This reader and the library each take less than half of the nesting that is allowed. */
const DEEPEST = MAX_DEPTH / 2 - 1;

const GIVE_UP = new Error('not plain block-style YAML');

/**
 * A short cut for what nearly every manifest is: indented maps and lists of one-line scalars, which it reads several
 * times faster than js-yaml. Any other value is handed to js-yaml with its own lines alone. Undefined means that
 * js-yaml must read the whole document, so that every error, alias and limit is dealt with there.
 */
export function parseBlockStyle(source: string): [unknown] | undefined {
  const text = source.replaceAll('\r\n', '\n');
  if (!text.endsWith('\n') || UNUSUAL_CHARACTER.test(text)) return undefined;
  try {
    return [new BlockReader(text).document()];
  } catch (error) {
    if (error === GIVE_UP || error instanceof YAMLException) return undefined;
    throw error;
  }
}

/** Between values, `#at` is the first character of the next line with content, and `#column` is its indentation. */
class BlockReader {
  readonly #text: string;
  #at = 0;
  #column = 0;

  constructor(text: string) {
    this.#text = text;
  }

  document(): unknown {
    this.#toContent(Math.max(0, this.#endOf(DOCUMENT_START)));
    const value = this.#block(0);
    if (this.#column !== END) throw GIVE_UP;
    return value;
  }

  #block(depth: number): unknown {
    if (depth >= DEEPEST || this.#column === END) throw GIVE_UP;
    return this.#endOf(DASH) < 0 ? this.#map(depth + 1) : this.#list(depth + 1);
  }

  #map(depth: number): Record<string, unknown> {
    const column = this.#column;
    const map: Record<string, unknown> = {};
    while (this.#column === column) {
      const end = this.#endOf(KEY);
      if (end < 0) throw GIVE_UP;
      const key = keyOf(this.#text.slice(this.#at, end - 1));
      map[key] = this.#value(end, depth, 'map');
    }
    if (this.#column > column) throw GIVE_UP;
    return map;
  }

  #list(depth: number): unknown[] {
    const column = this.#column;
    const list: unknown[] = [];
    while (this.#column === column && this.#endOf(DASH) >= 0) list.push(this.#value(this.#at + 1, depth, 'list'));
    if (this.#column > column) throw GIVE_UP;
    return list;
  }

  /** The value of the entry at hand, whose key or dash ends at `from`. */
  #value(from: number, depth: number, parent: 'map' | 'list'): unknown {
    const [entry, column] = [this.#at, this.#column];
    const start = this.#afterSpaces(from);
    const first = this.#text.charCodeAt(start);
    if (first === NEWLINE || first === HASH) {
      this.#toContent(start);
      // A map's list may be indented no further than its key.
      const isInside = this.#column > column || (parent === 'map' && this.#column === column && this.#endOf(DASH) >= 0);
      return isInside ? this.#block(depth) : null;
    }
    this.#at = start;
    if (parent === 'list' && this.#endOf(KEY) >= 0) {
      this.#column += start - entry;
      return this.#block(depth);
    }
    const emptyEnd = this.#endOf(EMPTY_MAP);
    if (emptyEnd >= 0) {
      this.#toContent(emptyEnd);
      return {};
    }
    const plainEnd = this.#endOf(PLAIN);
    const end = plainEnd < 0 ? this.#endOf(QUOTED) : plainEnd;
    if (end >= 0) {
      this.#toContent(end);
      const isWhole = this.#column <= column;
      if (isWhole) return plainEnd < 0 ? this.#text.slice(start + 1, end - 1) : scalar(this.#text.slice(start, end));
    }
    return this.#byLibrary(entry, column);
  }

  /** Reads an entry with the blank and further indented lines below it. */
  #byLibrary(entry: number, column: number): unknown {
    let end = entry;
    let content: number;
    do {
      end = this.#text.indexOf('\n', end) + 1;
      content = this.#afterSpaces(end);
    } while (end < this.#text.length && (content - end > column || this.#text.charCodeAt(content) === NEWLINE));
    const lines = ' '.repeat(column) + this.#text.slice(entry, end);
    if (lines.includes('&') && lines.includes('*')) throw GIVE_UP;
    this.#toContent(end);
    const parent = load(lines, { schema: KUBECTL_SCHEMA, json: true, maxDepth: DEEPEST });
    return Object.values(parent as object)[0];
  }

  /** Moves past blank lines and comments. `from` is the start of a line, or has no more than a comment after it. */
  #toContent(from: number): void {
    for (let line = from; line < this.#text.length; ) {
      this.#at = this.#afterSpaces(line);
      const first = this.#text.charCodeAt(this.#at);
      if (first !== NEWLINE && first !== HASH) {
        this.#column = this.#at - line;
        return;
      }
      line = (first === NEWLINE ? this.#at : this.#text.indexOf('\n', this.#at)) + 1;
    }
    this.#column = END;
  }

  #afterSpaces(from: number): number {
    let at = from;
    while (at < this.#text.length && this.#text.charCodeAt(at) === SPACE) at++;
    return at;
  }

  /** Where a sticky pattern ends if it matches here, or -1. */
  #endOf(pattern: RegExp): number {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#text) ? pattern.lastIndex : -1;
  }
}

/** Manifests repeat a few hundred keys, and the engine is quicker with a property name that it has seen before. */
const knownKeys = new Map<string, string>();
const MOST_KNOWN_KEYS = 2000;

function keyOf(written: string): string {
  const known = knownKeys.get(written);
  if (known !== undefined) return known;
  const key = written.startsWith("'") ? written.slice(1, -1) : String(scalar(written));
  if (key === '__proto__') throw GIVE_UP;
  // A copy, since a slice would keep the whole file in memory.
  if (knownKeys.size < MOST_KNOWN_KEYS) knownKeys.set(structuredClone(written), structuredClone(key));
  return key;
}

function scalar(plain: string): unknown {
  return KUBECTL_SCHEMA.resolveImplicitScalarTag(plain).value;
}
