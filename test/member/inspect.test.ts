import { beforeAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { diagnose } from '../../src/inspect/doctor.js';
import { teamStatus } from '../../src/inspect/status.js';
import { teamOnBoard } from '../helpers/board.js';
import { issueFile } from '../helpers/member.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const inTeam = { cwd: 'team' };

describe('a compact team with a member at work', () => {
  const box = new Sandbox();
  let shown;

  beforeAll(async () => {
    const members = ['busy', 'idle'].map((name) => ({ role: 'generalist', name }));
    await mintTeam(box, { profile: 'compact', members, pinned: false });
    const agent = 'cat >"$HOME/prompt.tmp"; mv "$HOME/prompt.tmp" "$HOME/prompt.txt"; sleep 600';
    const cli = { backend: 'custom', command: 'sh', args: ['-c', agent], prompt_mode: 'stdin' };
    box.commit('team', {
      'team/busy/ralph.yml': JSON.stringify({
        ...parse(box.read('team/team/busy/ralph.yml')),
        cli,
      }),
      ...issueFile(1, 'Design me', 'arch:design'),
      ...issueFile(2, 'Broken \u001b[31mtitle', 'error'),
    });
    shown = JSON.parse(await box.ok(['prompt', 'busy', '--issue', '1', '--json'], inTeam));
    box.start(['launch', 'busy'], inTeam);
    await waitFor('the agent', () => box.exists('home/prompt.txt'));
  });

  test('`prompt` shows exactly what the hat is then given, with the scope of each part', () => {
    expect(shown.text).toBe(box.read('home/prompt.txt'));
    expect(shown.parts.map(({ scope }) => scope)).toEqual(
      expect.arrayContaining(['hat', 'team', 'board']),
    );
  });

  test('`prompt` says why no hat works on an issue, and lists the hats', async () => {
    const refused = await Promise.all(
      [
        ['--issue', '2'],
        ['--issue', '9'],
        ['--hat', 'x'],
      ].map((flags) => box.run(['prompt', 'busy', ...flags], inTeam)),
    );
    expect(refused.map(({ stderr }) => stderr)).toEqual([
      expect.stringContaining('No hat works on #2 now'),
      expect.stringContaining('no open issue #9'),
      expect.stringMatching(/has no hat 'x'\. Its hats: ralph, board_scanner/),
    ]);
  });

  test('`status` puts what waits for a human first, then who is on what, then the board', async () => {
    const text = await box.ok(['status'], inTeam);
    expect(text).toMatch(
      /^Waiting for a human\n +#2 +Broken[^]*Members\n +busy +working +\w+ on #1, for .*no known cost today\n +idle +never launched[^]*Board\n +arch:design +1 +#1\n +error +1 +#2\n\nThe sandbox is off.*\n$/,
    );
    expect(text).not.toContain('\u001b');
    expect(JSON.parse(await box.ok(['status', '--json'], { cwd: 'workspace-busy' }))).toMatchObject(
      {
        waiting: [{ issue: 2 }],
        members: [
          { member: 'busy', role: 'generalist', state: 'working', issue: 1 },
          { member: 'idle' },
        ],
      },
    );
  });

  test('`doctor` fails with the fix for each fault, and passes the rest', async () => {
    const cli = { backend: 'custom', command: 'no-such-agent' };
    box.write('team/team/idle/ralph.yml', JSON.stringify({ cli }));
    box.write(
      'team/botminter.yml',
      'format: 2\nprofile: compact\nsandbox: off\nprojects: { app: { url: /nowhere.git } }\n',
    );
    const { code, stdout } = await box.run(['doctor'], inTeam);
    expect(code).toBe(1);
    expect(stdout).toMatch(/warn +home +2 uncommitted changes\..*Commit or stash\./);
    expect(stdout).toMatch(/FAIL +project app +Cannot push to \/nowhere\.git.*Check its url/);
    expect(stdout).toMatch(/busy\n.*\n +ok +workspace +In use by process \d+\.\n +ok +agent/);
    expect(stdout).toMatch(
      /FAIL +agent +The agent CLI 'no-such-agent' is not on PATH\. Install it/,
    );
    expect(stdout).toMatch(/warn +checks of app +None, so any code passes/);
    expect(stdout).toMatch(/2 failures, 4 warnings\.\n$/);
  });
});

test('`status` lists work that no member can take, and `doctor` a broken process and branch', async () => {
  const box = new Sandbox();
  const members = [{ role: 'dev', name: 'dev-1' }];
  await mintTeam(box, { profile: 'scrum', members, pinned: false });
  box.commit('team', {
    'team/dev-1/member.yml': 'role: dev\npaused: true\n',
    ...issueFile(1, 'Design me', 'arch:design'),
    '.github-sim/issues/2.md':
      '---\nnumber: 2\ntitle: Build me\nstate: open\nlabels: [kind/story, status/dev:implement]\n---\n',
  });
  const ctx = box.context(inTeam);
  expect((await teamStatus(ctx)).waiting).toEqual([
    expect.objectContaining({ issue: 1, reason: expect.stringContaining('no member has') }),
    expect.objectContaining({ issue: 2, reason: expect.stringContaining('resume dev-1') }),
  ]);

  const projects = { app: { url: box.path('team'), branch: 'trunk' } };
  box.write('team/botminter.yml', JSON.stringify({ format: 2, profile: 'scrum', projects }));
  box.write('team/process.yml', 'kinds: 3');
  expect((await diagnose(ctx)).filter(({ subject }) => subject === 'team')).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: 'process', state: 'failed' }),
      expect.objectContaining({ detail: expect.stringContaining("has no branch 'trunk'") }),
    ]),
  );
});

test("`doctor` reads a project's relative path as members do: from the home", async () => {
  const box = new Sandbox();
  const files = {
    'botminter.yml': 'format: 2\nprofile: rh-scrum\nprojects: { app: { url: ../app } }',
  };
  const { ctx } = await mintTeam(box, { members: [], files, pinned: false });
  box.git('.', 'init', '--quiet', 'app');
  const projectCheck = async () => (await diagnose(ctx)).find(({ name }) => name === 'project app');
  expect(await projectCheck()).toMatchObject({ detail: `${box.path('app')} accepts pushes.` });
  box.git('team', 'remote', 'add', 'origin', `file://${box.path('team')}`);
  expect(await projectCheck()).toMatchObject({
    state: 'failed',
    detail: expect.stringContaining('relative path ../app'),
  });
});

test('`doctor` fails a project that is a shallow clone', async () => {
  const box = new Sandbox();
  const files = {
    'botminter.yml': 'format: 2\nprofile: rh-scrum\nprojects: { app: { url: ../app } }',
  };
  const { ctx } = await mintTeam(box, { members: [], files, pinned: false });
  box.git('.', 'clone', '--quiet', '--depth=1', `file://${box.path('team')}`, 'app');
  expect((await diagnose(ctx)).find(({ name }) => name === 'project app')).toMatchObject({
    state: 'failed',
    detail: expect.stringContaining('git fetch --unshallow'),
  });
});

test('`doctor` tells a token that may write to issues from one that may not, and files none', async () => {
  const box = new Sandbox();
  const { ctx, github, board } = await teamOnBoard(box, 'labels');
  const tokenCheck = async (env) =>
    (await diagnose({ ...ctx, env: { ...ctx.env, ...env } })).find(({ name }) => name === 'token');
  expect(await tokenCheck({})).toMatchObject({ state: 'ok' });
  expect(
    await tokenCheck({
      GH_TOKEN: github.addToken('operator', { permissions: { issues: 'read' } }),
    }),
  ).toMatchObject({ state: 'failed', detail: expect.stringContaining('issues: write') });
  expect((await board.scan()).issues).toEqual([]);
});
