import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  DAY,
  edited,
  markerOf,
  NIGHT,
  policyWith,
  rehearse,
  slept,
  withAnnotations,
  withSpec,
  woken,
  workloadOf,
} from '../../test/kinds/rehearsal.ts';
import { NODE_GROUP_SPECIMENS, SPECIMENS as WORKLOAD_SPECIMENS } from '../../test/kinds/specimens.ts';
import { MARKER } from './annotations.ts';
import { BUILT_IN_KINDS } from './catalog.ts';
import { qualifiedName, resolveKind } from './kind.ts';

const SPECIMENS = [...WORKLOAD_SPECIMENS, ...NODE_GROUP_SPECIMENS];
const policies = (['native', 'py', 'go'] as const).map((dialect) => policyWith({ dialect }));
const SEEDED = { seed: 3, numRuns: 40 };

test('every kind has a specimen', () => {
  const covered = SPECIMENS.map(({ resource }) => resolveKind(BUILT_IN_KINDS, resource)?.kind);
  const uncovered = BUILT_IN_KINDS.filter((kind) => !covered.includes(kind));
  expect(uncovered.map(qualifiedName)).toEqual([]);
});

describe.each(SPECIMENS)('$name', ({ object, night, marker, says }) => {
  test('sleeps, and saves its old value in the same write', () => {
    const asleep = slept(object);
    expect(asleep).toMatchObject(night);
    expect(markerOf(asleep)).toBe(marker);
    const states = [object, asleep].map(workloadOf).map(({ kind, view }) => kind.strategy.describe(view));
    expect(states.join(' -> ')).toBe(says);
  });

  test('is woken to what it was by each dialect, whichever put it to sleep', () => {
    for (const sleeper of policies) {
      for (const policy of policies) expect(woken(slept(object, { policy: sleeper }), { policy })).toEqual(object);
    }
  });

  test('is written to once for each change of the wanted state, through any run of nights, days and dialects', () => {
    const looks = fc.array(fc.tuple(fc.constantFrom(NIGHT, DAY), fc.constantFrom(0, 1, 2)), { maxLength: 8 });
    const property = fc.property(looks, (run) => {
      let [current, last] = [object, DAY];
      for (const [at, dialect] of run) {
        const { after, transition } = rehearse(current, at, { policy: policies[dialect] });
        expect(transition !== undefined).toBe(at !== last);
        [current, last] = [after, at];
      }
      expect(woken(current)).toEqual(object);
    });
    fc.assert(property, { ...SEEDED, numRuns: 10 });
  });

  test('comes back after its manifest was applied again overnight', () => {
    const { annotations } = object.metadata;
    const reapplied = edited(slept(object), { spec: object.spec, metadata: { annotations: annotations ?? {} } });
    expect(slept(reapplied)).toMatchObject(night);
    expect(woken(slept(reapplied))).toEqual(object);
  });

  test('keeps what else was edited overnight', () => {
    const edit = { metadata: { labels: { team: 'shop' }, annotations: { note: 'x' } }, spec: { revision: 2 } };
    expect(woken(edited(slept(object), edit))).toEqual(edited(object, edit));
  });

  test('is left as its owner set it if that happens to be the night value', () => {
    const unmarked = { labels: null, annotations: { [MARKER]: null, 'downscaler/saved': null } };
    const down = edited(slept(object), { metadata: unmarked });
    // Nobody else writes the selector that keeps a DaemonSet off every node.
    const expected = object.kind === 'DaemonSet' ? 'wake' : 'none';
    expect(rehearse(slept(down), DAY).action).toBe(expected);
  });

  test('is left unchanged, with an error, while its saved state cannot be read', () => {
    for (const key of [MARKER, 'downscaler/saved']) {
      const { transition, problems } = rehearse(withAnnotations(slept(object), { [key]: '' }), DAY);
      expect(transition).toBeUndefined();
      expect(problems).toMatchObject([{ severity: 'error', key }]);
    }
  });
});

const FIELDS = ['replicas', 'minReplicas', 'minRunners', 'numberOfInstances'];
const counted = SPECIMENS.flatMap(({ name, object }) =>
  FIELDS.filter((field) => field in object.spec).map((field) => ({ name, field, object })),
);

describe.each(counted)('the count of $name', ({ field, object }) => {
  const size = fc.integer({ min: field === 'minReplicas' ? 1 : 0, max: 5 });
  const sized = (current: typeof object, night: number) =>
    withAnnotations(current, { 'downscaler/downtime-replicas': String(night) });

  test('is never raised by a sleep or lowered by a wake, and ends as the largest that anyone else set', () => {
    const nights = fc.array(fc.record({ night: size, byHand: fc.option(size, { nil: undefined }) }), { maxLength: 5 });
    const property = fc.property(size, nights, (day, steps) => {
      let current = withSpec(object, { [field]: day });
      let expected = day;
      for (const { night, byHand } of steps) {
        if (byHand !== undefined) {
          // A count that is overwritten while nothing is saved is the owner's to lose.
          expected = Math.max(Number(markerOf(current) ?? 0), byHand);
          current = withSpec(current, { [field]: byHand });
        }
        const before = current.spec[field];
        current = slept(sized(current, night));
        expect(current.spec[field]).toBe(Math.min(before, night));
        expect(rehearse(current, NIGHT).transition).toBeUndefined();
      }
      expect(woken(current).spec[field]).toBe(expected);
    });
    fc.assert(property, SEEDED);
  });
});

describe('names', () => {
  test.each([
    ['deployments', 'deployments.apps'],
    [' Deployment ', 'deployments.apps'],
    ['deploy', 'deployments.apps'],
    ['deployments.apps', 'deployments.apps'],
    ['deployment.v1.apps', 'deployments.apps'],
    ['STS', 'statefulsets.apps'],
    ['hpa.autoscaling', 'horizontalpodautoscalers.autoscaling'],
    ['services.v1.', 'services'],
    ['ScaledObject.keda.sh', 'scaledobjects.keda.sh'],
    ['so.keda', 'scaledobjects.keda.sh'],
    ['prometheus', 'prometheuses.monitoring.coreos.com'],
    ['cluster.postgresql.cnpg.io', 'clusters.postgresql.cnpg.io'],
    ['awsnlbservices', 'services'],
    ['AWSELBService', 'services'],
    ['deployments.batch', undefined],
    ['services.serving.knative.dev', undefined],
    ['', undefined],
  ])('%j is %s', (typed, expected) => {
    const kind = resolveKind(BUILT_IN_KINDS, typed)?.kind;
    expect(kind && qualifiedName(kind)).toBe(expected);
  });

  test('a slip is refused with the likely name', () => {
    expect(() => policyWith({ includeResources: ['statefullsets'] })).toThrow('did you mean "statefulsets"?');
  });
});
