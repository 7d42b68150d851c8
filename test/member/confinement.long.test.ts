import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import which from 'which';
import { parse, stringify } from 'yaml';
import { parseTeamConfig } from '../../src/team/team-config.js';
import { confinedTeam } from '../helpers/confined.js';
import { ASSISTANT, quickLoop, RALPH_YML, WORKSPACE } from '../helpers/member.js';
import { disposeSandboxes, Sandbox, waitFor } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

// Or a member that a test has left would poll until the file ends.
afterEach(disposeSandboxes);

const CLAUDE = `#!/bin/sh
[ "$1" != --version ] || exit 0
cat >/dev/null; (cd code/app 2>/dev/null; echo work >work.txt); ralph emit outcome.done >/dev/null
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
  /** Commits another `sandbox` to the home, or none. */
  const setSandbox = (sandbox) => {
    box.git('team', 'pull', '-q');
    const config = { ...parse(box.read('team/botminter.yml')), sandbox };
    box.commit('team', { 'botminter.yml': stringify(config) });
    box.git('team', 'push', '-q');
  };
  const status = async () => (await team.board.issue(1)).status;
  return { ...team, box, setSandbox, status };
}

const REAL_BWRAP = `exec '${which.sync('bwrap', { nothrow: true })}' "$@"`;
const RUNS = 'workspace-dev-1/.ralph/runs';
const refused = (cause) => ({ code: 1, output: expect.stringMatching(cause) });

/** The launch found work that needs the sandbox, and neither tried it nor wrote about it. */
async function expectWorkWaits(team) {
  const issues = () => Promise.all([1, 2].map((number) => team.board.issue(number)));
  const before = await issues();
  const { code, output } = await team.run('launch', 'dev-1', '--once');
  expect({ code, output }).toEqual(refused(/could not go on\. No agent.*is not installed/));
  expect(output).not.toMatch(/#\d+: |scan failed/);
  expect(await issues()).toEqual(before);
}

function says(run, pattern) {
  return waitFor(String(pattern), () => {
    if (run.child.exitCode !== null) throw new Error(run.stdout + run.stderr);
    return pattern.test(run.stdout + run.stderr);
  });
}

const failing = (words) => `echo 'bwrap: ${words}' >&2; exit 1`;
const UBUNTU = failing('loopback: Failed RTM_NEWADDR: Operation not permitted');
const DOCKER = failing('No permissions to create new namespace');

test.each([
  ['no bubblewrap', {}, /Run 'sudo .* bubblewrap'/],
  ["Ubuntu's restriction", { bwrap: UBUNTU }, /apparmor_restrict_unprivileged_userns=0/],
  ['no user namespaces', { bwrap: DOCKER }, /which a container usually forbids/],
  ["only Claude Code's login", { bwrap: REAL_BWRAP, env: {} }, /claude setup-token/],
  [
    "only Claude Code's login, where the sandbox is required",
    { bwrap: REAL_BWRAP, env: {}, sandbox: 'required' },
    /claude setup-token', and launch again\.$/m,
  ],
  [
    'Gemini and a key that it does not send',
    {
      ...{ bwrap: REAL_BWRAP, env: { GOOGLE_API_KEY: 'dummy-key' } },
      cli: { backend: 'gemini', command: 'claude' },
    },
    /would hide a login.* Set GEMINI_API_KEY/,
  ],
  [
    'a cloud login',
    { bwrap: REAL_BWRAP, env: { CLAUDE_CODE_USE_BEDROCK: '1' } },
    /With CLAUDE_CODE_USE_BEDROCK/,
  ],
])(
  'with %s nothing starts, and launch, status and doctor give the cure',
  async (_, machine, cure) => {
    const team = await teamWith({ sandbox: 'auto', ...machine });
    team.box.write('home/.claude/.credentials.json', '{}');
    const launch = await team.run('launch', 'dev-1', '--once');
    expect(launch).toEqual(refused(cure));
    expect(launch.output).toContain('could not go on. No agent');
    expect(launch.output.match(/can start confined/g)).toHaveLength(1);
    const steps = (await team.board.issue(1)).comments.map(({ note }) => note.type);
    expect([team.box.exists(RUNS), steps]).toEqual([false, ['placed']]);
    expect((await team.run('status')).output).toMatch(cure);
    expect(await team.run('doctor')).toEqual(refused(cure));
  },
);

test('with no key and no bubblewrap, only --no-sandbox runs a command, and verdicts still count', async () => {
  const mark = (name) => `echo ${name} >>"$HOME/ran"`;
  const team = await teamWith({ project: { setup: mark('setup'), checks: [mark('check')] } });
  const { box, human } = team;
  team.setSandbox(undefined);
  const ran = () => (box.exists('home/ran') ? box.read('home/ran') : '');
  const cure = /bubblewrap is not installed/;

  expect(await team.run('doctor', '--checks')).toEqual(refused(/FAIL +checks of app +No agent/));
  await box.ok(['create-workspace', 'dev-1'], { cwd: 'team' });
  const inWorkspace = { cwd: 'workspace-dev-1' };
  const scan = JSON.parse(await box.ok(['board', 'scan', '--json'], inWorkspace));
  expect(scan).toEqual({ summary: expect.stringMatching(cure) });
  expect((await box.run(['run', '-p', 'Work'], inWorkspace)).stderr).toContain(
    'This team confines its agents',
  );
  expect([ran(), box.exists(RUNS)]).toEqual(['', false]);

  await human.file({ kind: 'story', title: 'More' });
  expect((await team.run('launch', 'dev-1', '--once', '--no-sandbox')).code).toBe(0);
  expect(await team.status()).toBe('accept');
  expect((await team.run('status')).output).toContain('Not confined in the last shift: dev-1.');
  // Nothing waits but a person.
  expect((await team.once()).match(/only polls.*is not installed/g)).toHaveLength(1);

  const before = ran();
  // A person's push is checked before the gate asks again.
  box.git('app', 'fetch', '-q', '../app.git', 'botminter/issue-2');
  box.git('app', 'checkout', '-q', 'FETCH_HEAD');
  const shown = box.git('app', 'rev-parse', 'HEAD');
  box.commit('app', { pushed: '' });
  box.git('app', 'push', '-q', '../app.git', 'HEAD:botminter/issue-2');
  await expectWorkWaits(team);
  box.git('app.git', 'update-ref', 'refs/heads/botminter/issue-2', shown);

  await human.comment(1, 'Approved');
  expect(await team.run('launch', 'dev-1', '--once')).toEqual(refused(cure));
  await expectWorkWaits(team);
  await human.comment(2, 'Rejected: once more');
  expect(await team.run('launch', 'dev-1', '--once')).toEqual(refused(cure));
  expect((await team.board.issue(2)).status).toBe('build');
  expect([ran(), box.git('app.git', 'rev-list', '--count', 'main')]).toEqual([before, '1']);

  team.setSandbox('required');
  expect(await team.run('launch', 'dev-1', '--once', '--no-sandbox')).toEqual(
    refused(/refuses --no-sandbox/),
  );
});

test('a red base is not checked again until there is a sandbox', async () => {
  const team = await teamWith({ sandbox: 'auto', project: { checks: ['false'] } });
  await team.run('launch', 'dev-1', '--once', '--no-sandbox');
  expect((await team.board.issue(1)).comments.some(({ note }) => note.red)).toBe(true);
  await expectWorkWaits(team);
});

test('on macOS the cure is --no-sandbox', async () => {
  const { box } = await teamWith({ bwrap: REAL_BWRAP, sandbox: 'auto' });
  const mac = box.write(
    'mac.cjs',
    "Object.defineProperty(process, 'platform', { value: 'darwin' });",
  );
  const env = { NODE_OPTIONS: `--require=${mac}` };
  expect(await box.run(['launch', 'dev-1', '--once'], { cwd: 'team', env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/only on Linux\. .*launch with --no-sandbox/),
  });
});

test('a merge that has no checks to run needs no sandbox', async () => {
  const team = await teamWith({ sandbox: 'auto' });
  await team.run('launch', 'dev-1', '--once', '--no-sandbox');
  await team.human.comment(1, 'Approved');
  await team.once();
  expect(team.box.git('app.git', 'show', 'main:work.txt')).toBe('work');
});

test('a member that only polls starts its work, confined, once bubblewrap works, and notices when it breaks', async () => {
  const team = await teamWith({ bwrap: UBUNTU, sandbox: 'auto' });
  const member = team.launch('dev-1');
  await says(member, /no work found \(No agent.*Ubuntu restricts/);
  team.box.write('bin/bwrap', `#!/bin/sh\n${REAL_BWRAP}`);
  await says(member, /agents are confined[^]*finish → accept/);
  expect(team.records()).toMatchObject([{ ending: 'succeeded', isConfined: true }]);
  expect((await team.run('status')).output).not.toContain('only polls');

  team.box.write('bin/bwrap', `#!/bin/sh\n${DOCKER}`);
  await says(member, /only polls.*needs user namespaces/);
  await team.human.file({ kind: 'story', title: 'More' });
  await says(member, /Work waits for dev-1.*needs user namespaces/);
  expect(team.records()).toHaveLength(1);
});

test('a running member follows `sandbox: off`, and ends when the key goes', async () => {
  const team = await teamWith({ sandbox: 'auto' });
  const member = team.launch('dev-1');
  await says(member, /no work found \(No agent/);
  team.setSandbox('off');
  await says(member, /agents are not confined[^]*finish → accept/);
  team.setSandbox(undefined);
  expect(await member.done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('now asks for the sandbox'),
  });
});

test("a custom command is confined, its killed run's folders go, and its checks wait for the sandbox", async () => {
  const cli = { backend: 'custom', command: 'claude', prompt_mode: 'stdin' };
  const project = { checks: ['test -e README.md'] };
  const team = await teamWith({ bwrap: REAL_BWRAP, sandbox: 'auto', cli, project });
  const { box } = team;
  const copy = `cat ${box.write('home/.ssh/canary', 'canary')} >code/app/seen.txt`;
  box.write('bin/claude', `${CLAUDE}\n${copy}\n: >waiting; exec ${which.sync('sleep')} 100`);
  box.write('tmp/other', '');
  box.env.TMPDIR = box.path('tmp');
  const member = team.launch('dev-1');
  await waitFor('the outcome', () => box.exists('.workspace-dev-1.job-1/waiting'));
  member.child.kill('SIGKILL');
  await member.done;
  expect(readdirSync(box.path('tmp')).length).toBeGreaterThan(1);

  rmSync(box.path('bin/bwrap'));
  await expectWorkWaits(team);
  expect(readdirSync(box.path('tmp'))).toEqual(['other']);
  // The first run is the survey of the default branch.
  expect(team.records()).toHaveLength(2);

  box.write('bin/bwrap', `#!/bin/sh\n${REAL_BWRAP}`, 0o755);
  await team.once();
  expect(await team.status()).toBe('accept');
  expect(team.records()).toMatchObject(
    ['check', 'agent', 'check'].map((kind) => ({ kind, isConfined: true })),
  );
  expect(box.git('app.git', 'show', 'botminter/issue-1:seen.txt')).toBe('');
});

test('no hat outside a process starts either, and ralph runs a whole member only with the sandbox off', async () => {
  const box = new Sandbox();
  box.write('bin/bwrap', `#!/bin/sh\n${DOCKER}`, 0o755);
  const options = { cwd: 'team', env: { PATH: `${box.path('bin')}:${box.env.PATH}` } };
  const agent = `: >${box.path('ran')}; echo LOOP_COMPLETE`;
  const files = { [RALPH_YML]: quickLoop({ agent }) };
  await mintTeam(box, { sandbox: 'auto', files, workspaces: true, pinned: false });
  const launch = async (...flags) => {
    const { code, stderr } = await box.run(['launch', ASSISTANT, ...flags], options);
    return { code, output: stderr };
  };
  expect((await launch('--once')).code).toBe(0);
  await box.ok(['emit', 'human.guidance', 'Say hello'], { cwd: WORKSPACE });
  expect(await launch('--once')).toEqual(refused(/user namespaces/));
  expect(await launch('--engine=ralph')).toEqual(refused(/whole member.*'sandbox: off'/));

  // With no scanner, the member is a plain loop.
  box.commit('team', { [RALPH_YML]: JSON.stringify({ cli: JSON.parse(files[RALPH_YML]).cli }) });
  expect(await launch('--once')).toEqual(refused(/user namespaces/));
  expect((await launch('--for=1s')).code).toBe(0);
  expect(box.exists('ran')).toBe(false);
  await launch('--once', '--no-sandbox');
  expect(box.exists('ran')).toBe(true);
});

test("only the team's home sets the mode", async () => {
  const team = await teamWith({ sandbox: 'required' });
  await team.box.ok(['create-workspace', 'dev-1'], { cwd: 'team' });
  for (const folder of ['team', 'workspace-dev-1/team-repo']) {
    const file = `${folder}/botminter.yml`;
    team.box.commit(folder, { 'botminter.yml': team.box.read(file).replace('required', 'off') });
  }
  expect(await team.run('launch', 'dev-1', '--once')).toEqual(refused(/can start confined/));
});

test.each([
  ['true', /Write off, auto, required/],
  ['Auto', /Write off, auto, required/],
  ['{ mode: auto, host: [example.com] }', /host/],
  ['{ mode: auto, hosts: [https://example.com/] }', /with no https:\/\//],
  ['{ mode: auto, read: [data] }', /Start it with \/ or ~\//],
  ['{ mode: auto, ports: [70000] }', /sandbox\.ports.*65535/],
  ['{ mode: on }', /Write/],
])('`sandbox: %s` is refused with its fault', (text, fault) => {
  expect(() => parseTeamConfig(`format: 2\nprofile: compact\nsandbox: ${text}`)).toThrow(fault);
});

test('such a fault starts no member', async () => {
  const team = await teamWith({ sandbox: 'off' });
  team.setSandbox(true);
  expect(await team.run('launch', 'dev-1', '--once')).toEqual(refused(/Write off, auto, required/));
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
  expect(JSON.parse(await box.ok(['status', '--json'], { cwd: 'one' })).sandbox).toBe('auto');
});
