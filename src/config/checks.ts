import type { DocumentPath } from '../documents/outline.ts';
import { type CustomKind, parseFieldPath } from '../kinds/custom.ts';
import type { Path } from '../kinds/json.ts';
import type { Config, PolicySettings, SettingKey, SettingTexts } from '../policy/settings.ts';
import { attempt, type Parsed, refuse } from '../schedule/parsed.ts';
import { parseSpans } from '../schedule/spans.ts';
import { nearest, quoted, tidy } from '../schedule/text.ts';
import { parseBoolean, parseDuration, parseTimestamp } from '../schedule/values.ts';
import { type Report, reportParsed } from './error.ts';

export type SpanDefaults = Pick<PolicySettings, 'defaultTimezone' | 'defaultWeekframe'>;

export function checkKinds(kinds: readonly CustomKind[], report: Report): void {
  const seen = new Set<string>();
  for (const [index, { resource, count, set }] of kinds.entries()) {
    if (seen.has(resource.toLowerCase())) report('error', ['kinds', index, 'resource'], `${resource} is defined twice`);
    seen.add(resource.toLowerCase());
    if (count !== undefined && !isChangeable(parseFieldPath(count) ?? [])) {
      report('error', ['kinds', index, 'count'], UNCHANGEABLE);
    }
    const fields = Object.keys(set ?? {}).map((text) => ({ text, path: parseFieldPath(text) ?? [] }));
    for (const [place, { text, path }] of fields.entries()) {
      const at = ['kinds', index, 'set', text];
      const earlier = fields.slice(0, place).find((other) => overlap(other.path, path));
      if (earlier) report('error', at, `overlaps ${earlier.text}`);
      if (!isChangeable(path)) report('error', at, UNCHANGEABLE);
    }
  }
}

const UNCHANGEABLE = 'cannot be changed; name a field under spec, or a key as in metadata.annotations["a.io/b"]';

function isChangeable([first, second, ...rest]: Path): boolean {
  if (first !== 'metadata') return !['apiVersion', 'kind', 'status'].includes(first ?? '');
  return (second === 'labels' || second === 'annotations') && rest.length === 1;
}

function overlap(a: Path, b: Path): boolean {
  return a.slice(0, b.length).every((step, index) => step === b[index]);
}

/** A bad value here would reach many workloads at once, so it is refused with the file. */
export function checkSettings(config: Config, defaults: SpanDefaults | undefined, report: Report): void {
  const check = (texts: SettingTexts, path: DocumentPath): void => {
    for (const [key, text] of Object.entries(texts)) {
      reportParsed(parseSetting(key as SettingKey, text, config, defaults), [...path, key], report);
    }
  };
  for (const [name, schedule] of Object.entries(config.schedules)) check(schedule, ['schedules', name]);
  for (const [index, { settings }] of config.rules.entries()) check(settings, ['rules', index, 'settings']);
}

function parseSetting(key: SettingKey, text: string, config: Config, defaults?: SpanDefaults): Parsed<unknown> {
  const matching = (pattern: RegExp, what: string): Parsed<unknown> =>
    attempt(() => pattern.test(tidy(text)) || refuse(`${quoted(text)} is not ${what}`));
  switch (key) {
    case 'schedule':
      return namesOf([tidy(text)], Object.keys(config.schedules), 'schedules');
    case 'holidays':
      return namesOf(tidy(text).split(/[\s,;]+/), Object.keys(config.calendars), 'calendars');
    case 'exclude-until':
    case 'wake-until':
    case 'sleep-until':
      return parseTimestamp(text);
    case 'grace-period':
    case 'wake-lead':
      return parseDuration(text);
    case 'upscale-excluded':
    case 'scale-children':
      return parseBoolean(text);
    case 'downtime-replicas':
    case 'downscale-replicas':
      return matching(/^(\d{1,9}|(100|\d\d?)%)$/, 'a count or a percentage');
    case 'wake-order':
      return matching(/^[-+]?\d{1,9}$/, 'a whole number');
    default:
      return parseSpans(text, {
        defaultZone: defaults?.defaultTimezone,
        defaultDays: defaults?.defaultWeekframe,
        overnight: 'both-ends',
      });
  }
}

function namesOf(names: readonly string[], known: readonly string[], section: string): Parsed<unknown> {
  return attempt(() => {
    const unknown = names.find((name) => name !== '' && !known.includes(name));
    if (unknown === undefined) return;
    const meant = nearest(unknown, known);
    refuse(`${quoted(unknown)} is not under ${section}${meant ? `; did you mean ${meant}?` : ''}`);
  });
}
