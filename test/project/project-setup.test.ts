import { symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { ProjectSetup } from '../../src/project/project-setup.js';
import { setupInputs } from '../../src/project/setup-inputs.js';
import { Git } from '../../src/support/git/git.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from './project.js';

/** Whether `setup` runs again once the file `changed` differs. */
async function runsAgain(setup, files, changed, setup_inputs = [], prepare = undefined) {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  prepare?.(box);
  const repo = projectRepo(box, box.path('app'), { setup: [setup], setup_inputs });
  const project = new ProjectSetup(repo, checkoutOf(box, repo), box.path('setup.json'));
  let hasRun;
  for (const more of [{ 'README.md': '', ...files }, { [changed]: 'changed' }]) {
    box.commit('app', more);
    const { main } = await repo.branches();
    await repo.fetch(main);
    hasRun = false;
    await project.layOut({ start: main, base: main }, async () => void (hasRun = true));
  }
  return hasRun;
}

const shared = new Sandbox();
shared.git('.', 'init', '-qb', 'main', 'app');

/** The same, as far as the setup's inputs decide it, which needs no checkout. */
async function inputsDiffer(setup, files, changed, setup_inputs = []) {
  const git = new Git(shared.context(), shared.path('app'));
  const treeOf = (commit) => git.run(['rev-parse', `${commit}^{tree}`]);
  const repo = { git, treeOf, project: { setup: [setup], setup_inputs } };
  shared.git('app', 'rm', '-rq', '--ignore-unmatch', '.');
  shared.commit('app', { 'README.md': '', ...files });
  shared.commit('app', { [changed]: 'changed' });
  return String(await setupInputs(repo, 'HEAD~')) !== String(await setupInputs(repo, 'HEAD'));
}

test.each([
  ['sh get.sh', 'src/app.py', [], true],
  ['sh get.sh', 'src/app.py', ['get.sh'], false],
  ['npm ci', 'src/app.py', [], false],
  ['npm ci', 'package-lock.json', [], true],
])(
  'in a checkout, `%s` after a change to %s, with setup_inputs %j, runs again: %s',
  async (setup, changed, inputs, expected) => {
    const files = { 'get.sh': '', 'package.json': '{}' };
    expect(await runsAgain(setup, files, changed, inputs)).toBe(expected);
  },
);

const scripts = (all) => JSON.stringify({ scripts: all });

test.each([
  ['.venv/bin/pip install .', {}],
  ["python3 -m venv .venv && .venv/bin/pip install -e '.[test]' pytest", {}],
  ['uv sync', {}],
  ['sh get.sh', { 'get.sh': '' }],
  ['npm ci; ./codegen', { 'package.json': '{}' }],
  ['pip install -r dev.txt', { 'dev.txt': '-r own.txt\n', 'own.txt': 'flask\n' }],
  ['pip install -r own.txt', { 'own.txt': 'flask\r\n.[test] # us\r\n' }],
  ['pip install -r own.txt', { 'own.txt': 'core @ file:///libs/core\n' }],
  ['npm ci', { 'package.json': scripts({ postinstall: 'sh codegen.sh' }) }],
  ['pnpm install', { 'package.json': '{}', 'libs/a/package.json': scripts({ prepare: 'x' }) }],
  ['yarn', { 'package.json': '{"dependencies":{"a":"file:libs/a"}}' }],
  ['npm ci', { 'package.json': '{}', 'binding.gyp': '{}' }],
  ['yarn', { 'package.json': '{"dependencies":{"a":"./libs/a"}}' }],
  ['npm ci', { 'package.json': '{"devDependencies":{"a":"vendor/a.tar.gz"}}' }],
])('`%s` may use the code, so it runs again for any change: %j', async (setup, files) => {
  expect(await inputsDiffer(setup, files, 'src/app.py')).toBe(true);
});

test.each([
  ['npm ci', 'package-lock.json', { 'package.json': scripts({ test: 'jest' }) }],
  ['npm ci --ignore-scripts', 'a/package.json', { 'package.json': scripts({ prepare: 'x' }) }],
  [
    'python3 -m venv .venv && .venv/bin/pip install -r deps/all.txt pytest',
    'deps/all.txt',
    { 'deps/all.txt': 'flask>=3 # web\r\n\r\nrich[jupyter]\r\n' },
  ],
  ['npm ci', 'prisma/schema.prisma', { 'package.json': '{"main":"./a.js"}' }],
  ['go mod download', 'api/go.sum', {}],
  ['cargo fetch --locked', 'Cargo.lock', {}],
])('`%s` runs again for a change to %s, and not to the code', async (setup, input, files) => {
  expect(await inputsDiffer(setup, files, 'src/app.py')).toBe(false);
  expect(await inputsDiffer(setup, files, input)).toBe(true);
});

test.each([
  [['get.sh', 'deps'], 'src/app.py', false],
  [['./get.sh', '*.list'], 'deps/new.list', true],
  [['get.sh', 'misspelt'], 'src/app.py', true],
  [['**/*.list'], 'top.list', true],
])(
  'with setup_inputs %j, a change to %s has it run again: %s',
  async (inputs, changed, expected) => {
    const files = { 'get.sh': '', 'deps/tools.list': '' };
    expect(await inputsDiffer('sh get.sh', files, changed, inputs)).toBe(expected);
  },
);

test('a link among the setup_inputs stands for every file', async () => {
  const link = (box) => symlinkSync('shared.list', box.path('app/deps.list'));
  expect(await runsAgain('sh get.sh', {}, 'shared.list', ['deps.list'], link)).toBe(true);
});
