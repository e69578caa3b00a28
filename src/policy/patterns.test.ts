import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SettingsError } from './errors.ts';
import { compilePattern, LONGEST_PATTERN } from './patterns.ts';

const compile = (source) => compilePattern(source, '--exclude-namespaces');

test.each([
  ['prod', 'prod', true, true],
  ['prod', 'prod-eu', false, true],
  ['prod|dev', 'devops', false, true],
  ['^prod$', 'prod-eu', false, false],
  ['team-\\d+', 'team-12', true, true],
  ['(?i)PROD', 'prod', true, true],
  ['(?P<env>dev)-.*', 'dev-1', true, true],
])('%s against %s: whole %s, anywhere %s', (source, name, whole, anywhere) => {
  expect([compile(source).whole(name), compile(source).anywhere(name)]).toEqual([whole, anywhere]);
});

// JavaScript's engine reads these as Python's does.
test.each([
  '^(?!dev$).*',
  '(?!dev-|qa-).*',
  '^(?!(dev|qa)$).*$',
  '(?!.*dev)(?!qa).+',
  '(?=.*dev)[a-z-]+',
  '^((?!dev).)*$',
  '(?:(?!dev|qa).)+',
  '.*(?<!-dev)',
  '^(?!qa).*(?<=dev)$',
  '(?![(d])[a-z]*',
  '^(?!dev).*|dev-eu',
  'dev|.*(?<!qa|dev)',
  '^(?!dev).*$|^dev$',
  '(?!^dev$)(^.*$)',
  'qa-(?!dev).*',
])('the lookaround in %s matches what a backtracking engine does', (source) => {
  const name = fc.array(fc.constantFrom('dev', 'qa', '-', 'eu', 'x'), { minLength: 1, maxLength: 3 });
  const [ours, reference] = [compile(source), new RegExp(`^(?:${source})$`)];
  const agrees = (parts) => ours.whole(parts.join('')) === reference.test(parts.join(''));
  fc.assert(fc.property(name, agrees), { seed: 1, numRuns: 600 });
});

// A backtracking engine would need about 2^250 steps.
test.each(['(a+)+b', '(a|aa)+b', '(.*)*(.*)*b', '(?=(a+)+b).*'])('%s answers on the longest name', (source) => {
  expect(compile(source).anywhere('a'.repeat(253))).toBe(false);
});

test.each([
  ['*-prod', 'for a wildcard write ".*-prod"'],
  ['prod(', 'is not an RE2 pattern'],
  ['(a)\\1', 'is not an RE2 pattern'],
  ['.+(?!b)c', 'is not an RE2 pattern'],
  ['(a{1000}){1000}', 'is not an RE2 pattern'],
  ['a'.repeat(LONGEST_PATTERN + 1), `limit of ${LONGEST_PATTERN} characters`],
])('pattern %# is refused, naming the flag', (source, message) => {
  expect(() => compile(source)).toThrow(message);
  expect(() => compile(source)).toThrow(/^--exclude-namespaces: /);
});

test('any text gives a pattern or a settings error', () => {
  const token = fc.constantFrom('(?!', '(?=', '(?<!', '(?:', '{2}', '\\d', ...'()[]^$.*+?|\\a-é'.split(''));
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: token, maxLength: 14 }));
  const isHandled = (source) => {
    try {
      return typeof compile(source).whole('a-a') === 'boolean';
    } catch (error) {
      return error instanceof SettingsError;
    }
  };
  fc.assert(fc.property(text, isHandled), { seed: 1, numRuns: 3000 });
});
