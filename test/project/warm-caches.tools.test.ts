import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import which from 'which';
import { ProjectSetup } from '../../src/project/project-setup.js';
import { homeOf } from '../../src/run/sandbox/homes.js';
import { DEFAULT_RULES } from '../../src/run/sandbox/probe.js';
import { WarmCaches } from '../../src/run/sandbox/warm-caches.js';
import { Sandbox } from '../helpers/sandbox.js';
import { cachedProject } from './cached-project.js';
import { checkoutOf, projectRepo } from './project.js';

const CONFIG = { setup: ['sh -e setup.sh'], checks: ['sh -e check.sh'] };
const cache = (name, text) => `mkdir -p ~/.cache; echo ${text} >~/.cache/${name}`;

/** As one before 0.11 does. */
const withoutOverlays = (box) =>
  box.write(
    'old-bwrap',
    `#!/bin/sh\ncase "$*" in *--overlay*) exit 1 ;; esac\nexec ${which.sync('bwrap')} "$@"\n`,
    0o755,
  );

test.each([
  ['an overlay', () => undefined, ''],
  ['a copy', withoutOverlays, '-v'],
])(
  "a branch gets the default branch's caches as %s, and cannot change them",
  async (_, old, not) => {
    const box = new Sandbox();
    const files = {
      'setup.sh': `${cache('package', 'main')}; mkdir -p ~/.local/bin; touch ~/.local/bin/installed`,
      'check.sh': `${cache('built', 'main')}; cd; mkdir -p .cache/go-build .m2/repository/own .m2/repository/fetched
      touch .m2/repository/own/maven-metadata-local.xml`,
    };
    const { branch } = await cachedProject(box, CONFIG, { files, bwrap: old(box) });
    const poison = await branch({
      'setup.sh': `grep main ~/.cache/package; rm -r ~/.local 2>/dev/null && exit 1; ${cache('own', 'setup')}`,
      'check.sh': `grep main ~/.cache/built; grep setup ~/.cache/own; stat -fc %T ~ | grep ${not} overlay
      ${cache('built', 'bad')}; ${cache('new', 'bad')}; rm ~/.cache/package`,
    });
    expect(await poison()).toBeUndefined();
    const next = await branch({
      'check.sh': `cd; grep main .cache/built; test -e .cache/package; test ! -e .cache/new
      grep -Ex '[0-9]{19}' .cache/go-build/testexpire.txt; test "$(ls .m2/repository)" = fetched`,
      'setup.sh': '',
    });
    expect(await next()).toBeUndefined();
  },
);

test('with no survey for hosts, they are filled once checks are seen to use any, and anew for a new manifest', async () => {
  const box = new Sandbox();
  const files = { 'go.mod': 'one', 'check.sh': cache('built', '$(cat go.mod)') };
  const config = { checks: CONFIG.checks };
  const { main, branch, lines } = await cachedProject(box, config, { files, network: 'listed' });
  const finds = async (text) => {
    const script = `test "$(cat ~/.cache/built)" = '${text}'; ${cache('built', 'bad')}`;
    expect(await (await branch({ 'check.sh': script }))()).toBeUndefined();
  };
  for (const text of ['', 'one', 'one']) await finds(text);
  main({ 'go.mod': 'two' });
  await finds('two');
  expect(lines.filter((line) => line.startsWith('Filling'))).toHaveLength(2);
  expect(readdirSync(box.path('homes/warm/app'))).toHaveLength(1);
});

test('caches stay while a run uses them, and when the default branch has failed', async () => {
  const box = new Sandbox();
  const caches = new WarmCaches({ stateDir: box.path('homes') }, 'app');
  const fill = (text, hasPassed) => {
    box.write(`${text}/.cache/built`, text);
    return caches.takeFrom(box.path(text), { basis: text, hasPassed });
  };
  const read = (folder) => box.read(`${folder}/.cache/built`);
  await fill('old', true);
  await caches.use(async (folder) => {
    await fill('new', true);
    expect(read(folder)).toBe('old');
  });
  await fill('red', false);
  expect([await caches.use(read), await caches.isFresh('red')]).toEqual(['new', true]);
});

test("what the default branch's setup has installed in its home is gone for the next setup", async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  const repo = projectRepo(box, box.path('app'), { setup: ['poetry install'] });
  repo.ctx.sandbox = {
    ...{ bwrap: which.sync('bwrap'), stateDir: box.path('homes'), hidden: [] },
    rules: () => DEFAULT_RULES,
  };
  const checkout = checkoutOf(box, repo);
  const installed = `${homeOf(repo.ctx.sandbox, 'setup', checkout.dir)}/.local/lib/dropped`;
  const found = [];
  for (const text of ['dropped', '']) {
    box.commit('app', { 'poetry.lock': text });
    const { main } = await repo.branches();
    await repo.fetch(main);
    const setup = new ProjectSetup(repo, checkout, box.path('setup.json'));
    await setup.layOut({ start: main, base: main }, async () => {
      found.push(existsSync(installed));
      box.write(installed, '');
    });
  }
  expect(found).toEqual([false, false]);
});
