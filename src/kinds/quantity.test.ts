import { expect, test } from 'vitest';
import { parseQuantity, podRequest } from './quantity.ts';

test.each([
  ['250m', 0.25],
  ['2', 2],
  [1.5, 1.5],
  ['.5', 0.5],
  ['+1.', 1],
  ['129M', 129e6],
  ['1.5Gi', 1.5 * 2 ** 30],
  ['64Ki', 65_536],
  ['12e6', 12e6],
  ['1E3', 1000],
  ['1E', 1e18],
  ['1Ei', 2 ** 60],
  ['1GB', 0],
  ['1K', 0],
  ['-1', 0],
  ['', 0],
  [undefined, 0],
])('the quantity %j is %d', (text, value) => {
  expect(parseQuantity(text)).toBe(value);
});

const requesting = (cpu: string, more = {}) => ({ resources: { requests: { cpu } }, ...more });

test.each([
  ['its containers', { containers: [requesting('250m'), requesting('1'), {}] }, 1.25],
  [
    'its sidecars, and not its init containers',
    {
      containers: [requesting('1')],
      initContainers: [requesting('8'), requesting('500m', { restartPolicy: 'Always' })],
    },
    1.5,
  ],
  ["an operator's resources", requesting('2'), 2],
  ['nothing where there is no spec', undefined, 0],
])('a pod requests %s', (_, spec, cores) => {
  expect(podRequest({ spec }, ['spec'], 'cpu')).toBe(cores);
});
