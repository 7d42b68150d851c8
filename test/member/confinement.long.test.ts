import { symlinkSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import which from 'which';
import { parse } from 'yaml';
import { confinedTeam } from '../helpers/confined.js';
import { Sandbox } from '../helpers/sandbox.js';

const CLAUDE = `#!/bin/sh
cat >/dev/null; echo work >code/app/work.txt; ralph emit outcome.done >/dev/null
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done.","total_cost_usd":0.01}'`;

/** A team with a story, on a machine whose `bwrap` is this script, or missing. */
async function teamWith({ bwrap, env = { ANTHROPIC_API_KEY: 'dummy-key' }, ...options }) {
  const box = new Sandbox();
  box.write('bin/claude', CLAUDE, 0o755);
  if (bwrap) box.write('bin/bwrap', `#!/bin/sh\n${bwrap}`, 0o755);
  for (const tool of ['git', 'sh', 'cat', 'ps'])
    symlinkSync(which.sync(tool), box.path('bin', tool));
  Object.assign(box.env, env, { PATH: box.path('bin') });
  const team = await confinedTeam(box, { cli: { backend: 'claude' }, ...options });
  await team.human.file({ kind: 'story', title: 'Work' });
  return { ...team, box };
}

const failing = (words) => `echo 'bwrap: ${words}' >&2; exit 1`;
const UBUNTU = failing('loopback: Failed RTM_NEWADDR: Operation not permitted');
const DOCKER = failing('No permissions to create new namespace');

describe.each([
  ['no bubblewrap', {}, /sudo apt-get install bubblewrap/],
  ["Ubuntu's restriction", { bwrap: UBUNTU }, /apparmor_restrict_unprivileged_userns=0/],
  ['no user namespaces', { bwrap: DOCKER }, /which a container usually forbids/],
])('on a machine with %s', (_, machine, cure) => {
  test('`auto` works unconfined, and the log, doctor and status say so', async () => {
    const team = await teamWith({ ...machine, sandbox: 'auto' });
    expect(await team.once()).toMatch(cure);
    expect(team.records()).toMatchObject([{ ending: 'succeeded', isConfined: false }]);
    expect(await team.run('doctor')).toEqual({ code: 0, output: expect.stringMatching(cure) });
    expect((await team.run('status')).output).toContain('Not confined in the last shift: dev-1.');
  });

  test('`required` starts nothing', async () => {
    const team = await teamWith({ ...machine, sandbox: 'required' });
    const refused = { code: 1, output: expect.stringMatching(cure) };
    expect(await team.run('launch', 'dev-1', '--once')).toEqual(refused);
    expect(await team.run('doctor')).toEqual(refused);
    expect((await team.board.issue(1)).comments).toEqual([]);
  });
});

test.each([
  ['a login in the home folder', { env: {} }, /claude setup-token/],
  [
    'Gemini with a key that it does not send',
    { cli: { backend: 'gemini' }, env: { GOOGLE_API_KEY: 'dummy-key' } },
    /would hide a login.* Set GEMINI_API_KEY/,
  ],
  ['a cloud login', { env: { CLAUDE_CODE_USE_BEDROCK: '1' } }, /With CLAUDE_CODE_USE_BEDROCK/],
  ['the ralph engine', { memberYml: { engine: 'ralph' } }, /The ralph engine is not confined/],
])('`auto` does not confine %s, and says what would', async (_, options, cure) => {
  const team = await teamWith({ ...options, sandbox: 'auto' });
  expect((await team.run('doctor')).output).toMatch(cure);
});

test("only the team's home sets the mode", async () => {
  const team = await teamWith({ sandbox: 'required' });
  await team.box.ok(['create-workspace', 'dev-1'], { cwd: 'team' });
  for (const folder of ['team', 'workspace-dev-1/team-repo']) {
    const file = `${folder}/botminter.yml`;
    team.box.commit(folder, { 'botminter.yml': team.box.read(file).replace('required', 'off') });
  }
  expect((await team.run('launch', 'dev-1', '--once')).output).toContain('must be confined');
});

test.each([
  ['true', /Write off, auto, required/],
  ['Auto', /Write off, auto, required/],
  ['{ mode: auto, host: [example.com] }', /host/],
  ['{ mode: auto, hosts: [https://example.com/] }', /with no https:\/\//],
  ['{ mode: auto, read: [data] }', /Start it with \/ or ~\//],
  ['{ mode: auto, ports: [70000] }', /sandbox\.ports.*65535/],
  ['{ mode: on }', /Write/],
])('`sandbox: %s` starts no member, and names its fault', async (text, fault) => {
  const team = await teamWith({ sandbox: 'off' });
  team.box.git('team', 'pull', '-q');
  const config = team.box.read('team/botminter.yml').replace(/^sandbox:.*/m, `sandbox: ${text}`);
  team.box.commit('team', { 'botminter.yml': config });
  team.box.git('team', 'push', '-q');
  const refused = { code: 1, output: expect.stringMatching(fault) };
  expect(await team.run('launch', 'dev-1', '--once')).toEqual(refused);
});

test('init writes `auto` unless it is told otherwise, and upgrade adds no mode', async () => {
  const box = new Sandbox();
  const modeOf = (repo) => parse(box.read(`${repo}/botminter.yml`)).sandbox;
  await box.ok(['init', '--repo=one', '--profile=compact']);
  await box.ok(['init', '--repo=two', '--profile=compact', '--sandbox=required']);
  expect([modeOf('one'), modeOf('two')]).toEqual(['auto', 'required']);

  box.commit('one', { 'botminter.yml': box.read('one/botminter.yml').replace(/^sandbox.*/m, '') });
  await box.ok(['upgrade'], { cwd: 'one' });
  expect(modeOf('one')).toBeUndefined();
  expect(await box.ok(['status'], { cwd: 'one' })).toContain('The sandbox is off.');
});
