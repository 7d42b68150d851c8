import { expect, test } from '@jest/globals';
import { ProjectSetup } from '../../src/project/project-setup.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from './project.js';

const box = new Sandbox();
box.git('.', 'init', '-qb', 'main', 'app');
let edits = 0;

/** Whether `setup` runs again once the file `changed` differs. */
async function runsAgain(setup, files, changed) {
  const repo = projectRepo(box, box.path('app'), { setup: [setup] });
  const project = new ProjectSetup(repo, checkoutOf(box, repo), box.path('setup.json'));
  let hasRun;
  for (const more of [{ 'pyproject.toml': `# ${++edits}`, ...files }, { [changed]: `${edits}` }]) {
    box.commit('app', more);
    const { main } = await repo.branches();
    await repo.fetch(main);
    hasRun = false;
    await project.layOut({ start: main, base: main }, async () => void (hasRun = true));
  }
  return hasRun;
}

test.each([
  ['.venv/bin/pip install .', {}],
  ["pip install -e tools/lint '.[test]'", {}],
  ['uv pip install libs/core', {}],
  ['uv sync --no-editable', {}],
  ['python setup.py install', {}],
  ['cargo install --path cli', {}],
  ['go install ./...', {}],
  ['./scripts/setup.sh', { 'scripts/setup.sh': 'pip install \\\n  "$PWD"\n' }],
  ['make deps', { Makefile: 'deps:\n\tpip install .\n' }],
  ['pip install -r dev.txt', { 'dev.txt': '-r own.txt\n', 'own.txt': 'flask\r\n.[test] # us\r\n' }],
  ['npm ci', { 'package.json': '{"scripts":{"prepare":"npm run build"}}' }],
])('`%s` installs the project itself, so it runs again for any change', async (setup, files) => {
  expect(await runsAgain(setup, files, 'src/app.py')).toBe(true);
});

test.each([
  ["python3 -m venv .venv && .venv/bin/pip install -e '.[test]' pytest", {}],
  ['pip install -r ./deps/all.txt', { 'deps/all.txt': '-e .\nflask\n# pip install .\n' }],
  ['bin/setup', { 'bin/setup': '#!/bin/sh\nuv sync\n' }],
  ['npm install --prefix ./web', { 'package.json': '{"scripts":{"prepare":"husky"}}' }],
  ['go install golang.org/x/tools/cmd/stringer@latest', {}],
])('`%s` does not run again for a change to the code', async (setup, files) => {
  expect(await runsAgain(setup, files, 'src/app.py')).toBe(false);
});

test.each([
  ['requirements/base.txt', 'tox --notest', {}],
  ['constraints.txt', 'tox --notest', {}],
  ['api/deps/web.txt', 'cd api && pip install -rdeps/web.txt', {}],
  ['pins.txt', 'pip install -r deps/ci.txt', { 'deps/ci.txt': '-c ../pins.txt\n' }],
  ['tools.list', 'sh get.sh', { 'get.sh': 'xargs apt-get install <tools.list\n' }],
])('a change to %s has `%s` run again', async (changed, setup, files) => {
  expect(await runsAgain(setup, { ...files, [changed]: '' }, changed)).toBe(true);
});
