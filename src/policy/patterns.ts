import { RE2JS } from 're2js';
import { quoted } from '../schedule/text.ts';
import { SettingsError } from './errors.ts';

export const LONGEST_PATTERN = 1024;

/** A regular expression from a flag. Matching takes time linear in the name. */
export interface Pattern {
  readonly source: string;
  whole(name: string): boolean;
  anywhere(name: string): boolean;
}

type Test = (name: string) => boolean;

/** The index just past the group that opens at the start of `text`. */
function endOfGroup(text: string): number {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()]/g)) {
    if (token === '(') depth++;
    if (token === ')' && --depth === 0) return index + 1;
  }
  return text.length;
}

/**
 * RE2 has no lookaround, but py-kube-downscaler's users write "all but these" with it. The usual forms, lookaheads
 * at the start, a lookbehind at the end and `((?!word).)*`, become separate tests on the whole name.
 */
function withLookaround(source: string): Test {
  const tests: Test[] = [];
  const expect = (sign: string | undefined, pattern: string): void => {
    const compiled = RE2JS.compile(pattern);
    tests.push((name) => compiled.testExact(name) === (sign === '='));
  };
  let rest = source.replace(/^\^/, '').replace(/(?<!\\)\$$/, '');
  rest = rest.replace(/^\((?:\?:)?\(\?!(.*)\)\.\)([*+])$/, '(?!.*(?:$1)).$2');
  while (/^\(\?[=!]/.test(rest)) {
    const end = endOfGroup(rest);
    expect(rest[2], `(?:${rest.slice(3, end - 1)}).*`);
    rest = rest.slice(end);
  }
  const behind = /\(\?<([=!])([^()]*)\)$/.exec(rest);
  if (behind) expect(behind[1], `.*(?:${behind[2]})`);
  expect('=', behind ? rest.slice(0, behind.index) : rest);
  return (name) => tests.every((test) => test(name));
}

export function compilePattern(source: string, flag: string): Pattern {
  if (source.length > LONGEST_PATTERN) {
    throw new SettingsError(`${flag}: ${quoted(source)} is longer than the limit of ${LONGEST_PATTERN} characters`);
  }
  if (/^[\w=/-]+$/.test(source)) {
    return { source, whole: (name) => name === source, anywhere: (name) => name.includes(source) };
  }
  try {
    if (/\(\?<?[=!]/.test(source)) {
      const test = withLookaround(source);
      return { source, whole: test, anywhere: test };
    }
    const compiled = RE2JS.compile(source);
    return { source, whole: (name) => compiled.testExact(name), anywhere: (name) => compiled.test(name) };
  } catch (error) {
    const hint = source.startsWith('*') ? `; for a wildcard write ${quoted(`.${source}`)}` : '';
    const cause = error instanceof Error ? error.message : String(error);
    throw new SettingsError(`${flag}: ${quoted(source)} is not an RE2 pattern (${cause})${hint}`);
  }
}
