import fc from 'fast-check';
import { dump, loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { parseBlockStyle } from './block.ts';
import { KUBECTL_SCHEMA } from './schemas.ts';

/** Checks that the short cut either declines or says what the library says, and tells whether it answered. */
function expectAgreement(text) {
  const quick = parseBlockStyle(text);
  if (quick) expect(quick).toEqual(loadAll(text, { schema: KUBECTL_SCHEMA, json: true }));
  return quick !== undefined;
}

function shareAnswered(texts, numRuns) {
  let answered = 0;
  fc.assert(
    fc.property(texts, (text) => {
      if (expectAgreement(text)) answered++;
    }),
    { seed: 1, numRuns },
  );
  return answered / numRuns;
}

test('a manifest with comments, flow style and block text takes the short cut', () => {
  const text = `--- # first
# Source: app.yaml
metadata:
  name: api # the name

  annotations:
    note: |
      # not a comment
      two lines
    long: one
      two
spec:
  args:
  - --port=80
  - name: a
    limits: {cpu: 1, on: yes}
  -
`;
  expect(expectAgreement(text)).toBe(true);
  expect(expectAgreement(text.replaceAll('\n', '\r\n'))).toBe(true);
});

test('it agrees with the library on whatever the library writes', () => {
  const key = fc.constantFrom('a', 'b.c/d', 'e-f', 'f:g', '_', '.', 'k:{"a":1,"b":"c"}');
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(key, tie('value'), { minKeys: 1, noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.string(), fc.lorem({ maxCount: 12 }), fc.integer(), fc.constantFrom(null, true, 'a\n\n b\n\n')),
      tie('map'),
      fc.array(tie('value'), { maxLength: 3 }),
    ),
  }));
  const style = fc.record({ indent: fc.integer({ min: 2, max: 4 }), seqNoIndent: fc.boolean() });
  const texts = fc.tuple(map, style).map(([value, options]) => dump(value, { ...options, lineWidth: 40 }));
  expect(shareAnswered(texts, 500)).toBeGreaterThan(0.9);
});

test('it agrees with the library on lines put together at random, and accepts nothing that the library refuses', () => {
  const indent = fc.constantFrom('', '', '', ' ', '  ', '  ', '    ');
  const start = fc.constantFrom(
    'a: ',
    'b: ',
    'y: ',
    '010: ',
    'a:',
    'c:d: ',
    '.: ',
    "'y': ",
    '...: ',
    '.inf: ',
    'k:{"a":1}: ',
    '- ',
    '-',
    '- a: ',
    '-  b:',
    '- - ',
    '',
    '# ',
  );
  const word = fc.constantFrom(
    ...`;;;x;x;no;1e3;"q";'q';--x;{};{a: 1};[x];|;|+;>-;|2; ; # c;&a ;*a;!t ;<<;...;---;é`.split(';'),
    ...':#"\'[]{},?-\\~%'.split(''),
  );
  const line = fc.tuple(indent, start, fc.array(word, { maxLength: 2 })).map((parts) => `${parts.flat().join('')}\n`);
  const texts = fc.array(line, { minLength: 1, maxLength: 5 }).map((lines) => lines.join(''));
  expect(shareAnswered(texts, 10_000)).toBeGreaterThan(0.05);
});
