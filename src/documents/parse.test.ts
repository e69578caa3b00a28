import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { DocumentError } from './error.ts';
import { parseDocuments } from './parse.ts';

const documents = (text, options) => [...parseDocuments(text, 'f.yaml', options)];
const values = (text, options) => documents(text, options).map((document) => document.value);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

describe('values', () => {
  test.each([
    ['yes', true],
    ['Off', false],
    ['n', false],
    ['"yes"', 'yes'],
    ['~', null],
    ['010', 8],
    ['08', 8],
    ['-0x1F', -31],
    ['0o17', 15],
    ['1_000', 1000],
    ['1e3', 1000],
    ['.5', 0.5],
    ['20:00', '20:00'],
    ['1.2.3', '1.2.3'],
    ['500m', '500m'],
    ['2026-03-05', '2026-03-05'],
    ['2026-03-05T10:00:00Z', '2026-03-05T10:00:00Z'],
    ['!!str 1', '1'],
    ['!Ref name', 'name'],
    ['!Join [a, {b: 1}]', ['a', { b: 1 }]],
  ])('%s is read as kubectl reads it', (text, value) => {
    expect(values(`key: ${text}`)).toEqual([{ key: value }]);
  });

  test.each([
    ['empty documents and comments', '# top\n---\n---\na: 1\n--- # none\n\n---\na: 2\n---\n'],
    ['CRLF', 'a: 1\r\n---\r\na: 2\r\n'],
    ['byte-order marks of joined files', '\uFEFFa: 1\n\uFEFF---\na: 2\n'],
    ['end markers and directives', '%YAML 1.1\n---\na: 1\n...\n%YAML 1.1\n---\na: 2\n'],
    ['a stream of JSON lines', '{"a":1}\n{"a":2}\n'],
    ['a stream of indented JSON', '{\r\n\t"a": 1\r\n}\r\n\r\n{\r\n\t"a": 2\r\n}'],
    ['JSON between separators', '{"a":1}\n---\n{a: 2}'],
  ])('%s', (_name, text) => {
    expect(values(text)).toEqual([{ a: 1 }, { a: 2 }]);
  });

  test('dashes inside a block of text do not end the document', () => {
    expect(values('a: |\n  ---\n  b\n')).toEqual([{ a: '---\nb\n' }]);
  });

  test('a key of its own wins over a merged one', () => {
    expect(values('a: &a {p: 1, q: 2}\nb:\n  <<: *a\n  q: 3')[0].b).toEqual({ p: 1, q: 3 });
  });

  test('a repeated key is the last one for kubectl, and an error when strict', () => {
    expect(values('a: 1\na: 2')).toEqual([{ a: 2 }]);
    expect(() => values('a: 1\na: 2', { strict: true })).toThrow(/^f.yaml:2: .*duplicated/);
  });

  test('strict reading leaves `no` a word', () => {
    expect(values('no: no', { strict: true })).toEqual([{ no: 'no' }]);
  });

  test('__proto__ is an ordinary key', () => {
    expect(Object.keys(values('__proto__: {a: 1}')[0])).toEqual(['__proto__']);
  });
});

describe('refusals', () => {
  const doubling = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

  test.each([
    ['bad indentation', 'a: 1\n---\na:\n  b: 1\n c: 2', /^f.yaml:5: not valid YAML/],
    ['a tab', 'a:\n\tb: 1\n\tc: 2', /^f.yaml:2: .*tab/],
    ['a Markdown fence', '```yaml\na: 1\n```', /^f.yaml:1: .*remove the ```/],
    ['a no-break space', 'a:\u00A01\nb: 2', /no-break spaces/],
    ['broken JSON', '{\n "a": 1\n "b": 2\n}', /^f.yaml:3: /],
    ['a Helm template', 'a: 1\nname: {{ .Release.Name }}', /^f.yaml:2: .*helm template/],
    ['an unknown alias', 'a: 1\n---\nb: *a', /^f.yaml:3: .*alias/],
    ['null bytes', 'a\0:\0', /UTF-8/],
    ['deep JSON', nested(100_000), /more than 100 levels/],
    ['deep YAML', `a: ${nested(100_000)}`, /more than 100 levels/],
    ['a value that contains itself', 'a: &a [*a]', /more than 100 levels/],
    ['aliases that double', `a0: &a0 [1]\n${doubling}`, /aliases expand to more than 1000000/],
  ])('%s', (_name, text, message) => {
    expect(() => values(text)).toThrow(message);
  });

  test('nesting up to the limit is read', () => {
    expect(values(nested(100))).toHaveLength(1);
    expect(values(`a: ${nested(99)}`)).toHaveLength(1);
  });
});

describe('positions', () => {
  const text = ['a: 1', '---', 'base: &base', '  size: 1.10', 'list:', '- one', '-', '- <<: *base', '  own: yes'];

  test.each([
    [[], 3],
    [['base', 'size'], 4],
    [['list'], 5],
    [['list', 0], 6],
    [['list', 1], 5],
    [['list', 2, 'own'], 9],
    [['list', 2, 'size'], 4],
    [['list', 2, 'absent', 'deeper'], 8],
  ])('%j is on line %i with any line ending', (path, line) => {
    for (const ending of ['\n', '\r\n', '\r']) {
      expect(documents(text.join(ending))[1].locator.positionOf(path)).toEqual({ file: 'f.yaml', line });
    }
  });

  test('a scalar can be had as it was typed', () => {
    const { locator } = documents(text.join('\n'))[1];
    expect([locator.writtenAs(['list', 2, 'size']), locator.writtenAs(['list', 2, 'own'])]).toEqual(['1.10', 'yes']);
  });

  test('JSON has lines too', () => {
    const [{ locator }] = documents(JSON.stringify({ a: { b: [1, 2] } }, null, '\t'));
    expect(locator.positionOf(['a', 'b', 1]).line).toBe(5);
  });
});

describe('properties', () => {
  test('whatever is written as YAML or JSON is read back', () => {
    const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })), { maxLength: 3 });
    fc.assert(
      fc.property(objects, (generated) => {
        const written = JSON.parse(JSON.stringify(generated));
        expect(values(written.map((value) => dump(value)).join('---\n'))).toEqual(written);
        expect(values(written.map((value) => JSON.stringify(value, null, 1)).join('\n'))).toEqual(written);
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('any text gives documents with positions, or an error with a line', () => {
    const pieces = ['a', ': ', '\n', '  ', '- ', '---\n', '&x ', '*x', '<<: ', '!t ', '!!int ', '!%', '? ', '|', '%'];
    const piece = fc.oneof(
      fc.constantFrom(...pieces, ...'{}[],"\'#\t\r\\'.split('')),
      fc.string({ unit: 'binary', maxLength: 1 }),
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 14, size: 'max' }), (parts) => {
        let lines;
        try {
          lines = documents(parts.join('')).map(({ locator }) => locator.positionOf(['a', 0]).line);
        } catch (error) {
          if (!(error instanceof DocumentError)) throw error;
          lines = [error.position.line];
        }
        return lines.every((line) => line >= 1 && line <= parts.length + 1);
      }),
      { seed: 1, numRuns: 5000 },
    );
  });
});
