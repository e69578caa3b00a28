import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from './load.ts';
import { watchConfig } from './watch.ts';

const named = (name) => `schedules: {${name}: {uptime: always}}\n`;
const ics = (date) => `BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;VALUE=DATE:${date}\nEND:VEVENT\nEND:VCALENDAR\n`;
const expectSoon = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'kube-ebb-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return (...names) => join(folder, ...names);
}

/** Replaces a file in one step, so that a slow test machine cannot show the watcher half of it. */
function save(path, text) {
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

async function watch(path) {
  const seen = {
    configs: [],
    errors: [],
    names: () => seen.configs.flatMap((config) => Object.keys(config.schedules)),
  };
  const current = await loadConfig(path, Date.now());
  const onError = (error) => seen.errors.push(error.message);
  onTestFinished(watchConfig(path, (config) => seen.configs.push(config), onError, { current, pollMs: 10 }));
  return seen;
}

test('a bad edit and a deletion are reported once each, and the next good edit is taken', async () => {
  const path = scratch()('c.yaml');
  save(path, named('a'));
  const seen = await watch(path);
  save(path, 'shedules: {}');
  await expectSoon(() => seen.errors).toEqual([expect.stringContaining('did you mean schedules?')]);
  rmSync(path);
  await expectSoon(() => seen.errors[1]).toContain('no such file');
  save(path, named('b'));
  await expectSoon(seen.names).toEqual(['b']);
  expect(seen.errors).toHaveLength(2);
});

test('an edit in place is followed', async () => {
  const path = scratch()('c.yaml');
  save(path, named('a'));
  const seen = await watch(path);
  writeFileSync(path, named('b'), { flag: 'r+' });
  await expectSoon(seen.names).toEqual(['b']);
});

test("a ConfigMap's swapped symlink is followed", async () => {
  const at = scratch();
  const publish = (version) => {
    mkdirSync(at(version));
    writeFileSync(at(version, 'c.yaml'), named(version));
    symlinkSync(version, at('..data_tmp'));
    renameSync(at('..data_tmp'), at('..data'));
  };
  publish('a');
  symlinkSync('..data/c.yaml', at('c.yaml'));
  const seen = await watch(at('c.yaml'));
  publish('b');
  await expectSoon(seen.names).toEqual(['b']);
  publish('c');
  await expectSoon(seen.names).toEqual(['b', 'c']);
});

test('a calendar file is followed, even one that was missing', async () => {
  const at = scratch();
  const year = new Date().getUTCFullYear();
  save(at('c.yaml'), '');
  const seen = await watch(at('c.yaml'));
  const dates = () => seen.configs.at(-1)?.calendars.off.dates;
  save(at('c.yaml'), 'calendars: {off: {zone: UTC, file: off.ics}}');
  await expectSoon(() => seen.errors).toEqual([expect.stringContaining('off.ics: no such file')]);
  save(at('off.ics'), ics(`${year}0501`));
  await expectSoon(dates).toEqual([`${year}-05-01`]);
  save(at('off.ics'), ics(`${year}0502`));
  await expectSoon(dates).toEqual([`${year}-05-02`]);
  expect(seen.errors).toHaveLength(1);
});
