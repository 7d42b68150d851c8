import { symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { installTools } from '../../src/action/install-tools.js';
import { toolsOf } from '../../src/project/needed-tools.js';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from '../job/short-process.js';

test.each([
  [['CI=true pnpm test 2>&1', 'cd web && bun test | tee log'], 'pnpm bun tee'],
  [['uv run "a; b"\nruff check $(git ls-files; x)'], 'uv ruff'],
  [['./gradlew test', '.venv/bin/pytest', 'optional || true'], ''],
  [['. .venv/bin/activate; pytest', 'PATH=bin:/bin lint', 'if a; then b; fi', 'f () { a; }'], ''],
  [['cat <<END\nwords\nEND'], 'cat'],
  [['go install example.org/cmd/lint@latest', 'lint ./...'], 'go'],
])('the tools of %j are %j', (commands, tools) => {
  expect(toolsOf(commands).join(' ')).toBe(tools);
});

test.each([
  ['the setup starts with', { setup: 'absent-pm install', checks: ['true'] }, 'FAIL'],
  ['the setup goes on with', { setup: ['true', 'absent-pm install'], checks: ['true'] }, 'warn'],
  ['only a check needs', { setup: 'true', checks: ['true', 'absent-pm test'] }, 'warn'],
])('a missing tool that %s starts no hat, and is named', async (_, project, state) => {
  const box = new Sandbox();
  box.env.PATH = `${box.path('bin')}:${box.env.PATH}`;
  const team = await workingTeam(box, { process: SHORT_PROCESS, project });
  await team.human.file({ kind: 'story', title: 'A story' });
  const { code, stderr } = await box.run(['launch', 'dev-1', '--once'], { cwd: 'team' });
  expect([code, team.calls()]).toEqual([1, []]);
  expect(stderr).toContain("'absent-pm' is not on PATH");
  expect((await team.board.issue(1)).comments.map(({ note }) => note.type)).toEqual(['placed']);
  const { stdout } = await box.run(['doctor'], { cwd: 'team' });
  expect(stdout).toMatch(new RegExp(`${state} +checks of app .*absent-pm`));
  if (state !== 'FAIL') return;

  box.write('bin/absent-pm', '#!/bin/sh\n', 0o755);
  await team.once();
  expect((await team.board.issue(1)).status).toBe('accept');
});

test.each([
  ['github-hosted', ['corepack enable yarn', 'npm install bun', 'pipx install uv']],
  ['self-hosted', []],
])('on a %s runner the Action installs, with no token: %j', async (runner, expected) => {
  const box = new Sandbox();
  const calls = box.write('calls', '');
  const script = `#!/bin/sh\nfor last; do :; done; echo "\${0##*/} $1 $last$GH_TOKEN" >>'${calls}'`;
  for (const name of ['corepack', 'npm', 'pipx']) box.write(`bin/${name}`, script, 0o755);
  for (const name of ['yarn', 'poetry']) symlinkSync('/bin/true', box.path('bin', name));
  const env = {
    ...{ PATH: box.path('bin'), GH_TOKEN: 'a-token' },
    ...{ RUNNER_ENVIRONMENT: runner, RUNNER_TOOL_CACHE: box.path('cache') },
  };
  const projects = {
    web: { setup: ['yarn install'], checks: ['bun test', 'unknown-tool'] },
    api: { setup: ['uv sync', 'poetry install'], checks: ['uv run pytest'] },
  };
  const { PATH } = await installTools({ ...box.context(), env }, { config: { projects } });
  expect(box.read('calls').split('\n').filter(Boolean)).toEqual(expected);
  expect(PATH.startsWith(box.path('cache'))).toBe(expected.length > 0);
});
