import { expect, test } from '@jest/globals';
import { diffText } from '../../../src/project/review/diff-text.js';
import { Sandbox, waitFor } from '../../helpers/sandbox.js';
import { prover } from './prover.js';

/** A change that raises two limits, of which only the first is checked. */
function project(files = {}) {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', '--template=', 'app');
  box.commit('app', { 'a.sh': 'low=1\n\nhigh=1\n', '.gitignore': 'built\n' });
  box.commit('app', { 'a.sh': 'low=2\n\nhigh=2\n', ...files });
  return box;
}

const CHECK = '. ./a.sh; [ $low = 2 ]';
const named = ({ probes }) => probes.unnoticed.listed.map(({ path, line }) => `${path}:${line}`);

test('only what no check notices is named, through a setup that builds, and no member runs it again', async () => {
  const box = project();
  const config = { setup: 'cp a.sh built', checks: [CHECK.replace('a.sh', 'built')] };
  const found = await (await prover(box, config)).prove();
  expect(found.probes).toMatchObject({ possible: 2, tried: 2 });
  expect(named(found)).toEqual(['a.sh:3']);
  expect(box.exists('dev-1/.ralph/runs')).toBe(false);

  box.git('app', 'commit', '-q', '--amend', '-m', 'The same files');
  const again = await (await prover(box, config, { member: 'dev-2' })).facts();
  expect([again.due, named(again)]).toEqual([[], ['a.sh:3']]);
});

test('a cache that goes by size and whole seconds misses no edit', async () => {
  const box = project();
  const cached = `c=${box.path('cache')}-$(stat -c %Y-%s a.sh); [ -e $c ] || cp a.sh $c`;
  const found = await (
    await prover(box, { checks: [`${cached}; . $c; [ $low$high = 22 ]`] })
  ).prove();
  expect(found.probes).toMatchObject({ tried: 2, unnoticed: { count: 0 } });
});

test('an edit that the setup overwrites, or that passes only once, is not named', async () => {
  const box = project();
  const setup = 'if grep -q low=1 a.sh; then git checkout -q HEAD^ a.sh; fi';
  const once = `grep -q high=2 a.sh || mkdir ${box.path('seen')}`;
  const found = await (await prover(box, { setup, checks: [CHECK, once] })).prove();
  expect(box.exists('seen')).toBe(true);
  expect(found.probes).toMatchObject({ possible: 2, tried: 0, unnoticed: { count: 0 } });
});

test('a check that hangs is ended with the time, and one that fails anyway ends the probes', async () => {
  const box = project();
  const hangs = { checks: ['grep -q low=2 a.sh || sleep 600'], probe_seconds: 3 };
  expect((await (await prover(box, hangs)).prove()).probes).toMatchObject({
    tried: 0,
    unnoticed: { count: 0 },
    cause: undefined,
  });
  const { probes, due } = await (await prover(box, { checks: ['false'] })).prove();
  expect([probes.cause, due]).toEqual([expect.stringContaining('did not pass on the commit'), []]);
});

test('a stop leaves the proof to do, but one that keeps killing its member is given up', async () => {
  const box = project();
  const { code, facts, prove } = await prover(box, {
    checks: [`touch ${box.path('began')}; sleep 600`],
  });
  const stop = new AbortController();
  const stopped = prove(undefined, stop.signal);
  await waitFor('the check', () => box.exists('began'));
  stop.abort();
  const { due, from } = await stopped;
  const dies = { run: () => Promise.reject(new Error('Killed')) };
  for (let tries = 0; tries < 3; tries++) {
    expect((await facts()).due).toHaveLength(1);
    const proving = code.proofs.prove(
      from.start.commit,
      due[0],
      dies,
      new AbortController().signal,
    );
    await expect(proving).rejects.toThrow('Killed');
  }
  expect(await facts()).toMatchObject({ due: [], probes: { cause: 'It was cut off 3 times.' } });
});

test('a proof that is longer than its shifts is given up', async () => {
  const { code, facts } = await prover(project(), { checks: ['true'] });
  const { due, from } = await facts();
  const stopped = { run: () => Promise.reject(new Error('Stopped')) };
  for (let shifts = 0; shifts < 3; shifts++)
    await code.proofs.prove(from.start.commit, due[0], stopped, AbortSignal.abort());
  expect(await facts()).toMatchObject({ due: [], probes: { cause: 'It was cut off 3 times.' } });
});

test('a probe whose check is killed does not count as tried', async () => {
  const checks = ['grep -q low=2 a.sh || kill -KILL $$; grep -q high=2 a.sh'];
  const { probes } = await (await prover(project(), { checks })).prove();
  expect(probes).toMatchObject({ possible: 2, tried: 1 });
});

test('a test that fails on the base anyway is not taken for one of the new ones', async () => {
  const box = project({ 'test/a.sh': 'true' });
  const config = { checks: [`${CHECK} || { echo 'not ok 1'; exit 1; }`], probe_seconds: 0 };
  const { whole } = await (await prover(box, config)).prove();
  expect(whole.onBase).toMatchObject({ result: 'unknown', detail: expect.stringContaining('too') });
});

test('the diff hides secrets and no code, and shows what has no width', async () => {
  const line = 'u = "x://a:"+run()+"@b"';
  const box = project({ 'b.js': `${line}\nlet \u3164 = "canary-5f1c9d27e8b34a60"\n` });
  const { code, facts } = await prover(box, {}, { env: { A_TOKEN: 'canary-5f1c9d27e8b34a60' } });
  const { base, start } = (await facts()).from;
  const diff = await diffText(code.repo, [{ path: 'b.js' }], [base.commit, start.commit]);
  expect(diff).toContain(`+${line}\n+let <U+3164> = "***"`);
});

test.each([
  ['failed', `${CHECK} || { echo 'not ok 1 - low'; exit 1; }`],
  ['passed', '. ./a.sh; [ $low -gt 0 ]'],
  ['unknown', `${CHECK} || ! mkdir "$HOME/by-chance"`],
  ['unknown', `${CHECK} || sleep 600`],
])('tests on the base: %s, for %s', async (result, script) => {
  const box = project({ 'test/a.sh': script });
  const config = { checks: ['sh test/a.sh'], probe_seconds: 0 };
  if (script.includes('sleep')) config.check_timeout_seconds = 0.2;
  const { whole, probes } = await (await prover(box, config)).prove();
  expect([whole.onBase.result, probes]).toEqual([result, undefined]);
});
