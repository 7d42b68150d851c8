import { expect, test } from '@jest/globals';
import { assignmentFile, Progress } from '../../src/job/assignment.js';
import { attempt } from '../../src/job/attempt.js';
import { OwnFolder } from '../../src/job/own-folder.js';
import { nextByBoard } from '../../src/process/plan.js';
import { viewOf } from '../../src/process/view.js';
import { Projects } from '../../src/project/projects.js';
import { shortHash } from '../../src/support/hash.js';
import { TeamSync } from '../../src/workspace/team-sync.js';
import { readRecord } from '../../src/workspace/workspace.js';
import { Sandbox } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

test('an attempt needs no claim and no board, and pushes no work', async () => {
  const hats = { dev_implementer: { triggers: ['to.build'], instructions: 'Build it.' } };
  const rig = new Rig({ project: { checks: ['grep -q made a.txt'] }, loop: { hats } });
  const { box } = rig;
  await box.ok(['create-workspace', 'dev-1'], { cwd: 'team' });
  const ctx = box.context();
  const workspaceDir = box.path('workspace-dev-1');
  const sync = await TeamSync.start(ctx, await readRecord(workspaceDir));
  const { state, config, clone } = sync;
  const { signal } = new AbortController();
  const human = { tell: async () => undefined };
  const setup = { ...state, ctx, config, clone, workspaceDir, human, signal, member: 'dev-1' };
  const issue = {
    ...{ number: 7, title: 'A task', body: 'Do it.', state: 'open', status: 'build' },
    ...{ kind: 'story', labels: [], comments: [], author: { name: 'operator', canWrite: true } },
  };
  const snapshot = { version: '1', issues: [issue], problems: [] };
  const view = viewOf({ process: state.process, snapshot, approvers: [], projects: ['app'] });
  const allowance = { charge: () => undefined, release: () => undefined };
  const runner = { engine: 'builtin', grant: { allowance, iteration: 1, parts: [] } };
  const saved = [];
  const progress = new Progress({ job: nextByBoard(view, issue) }, (work) => saved.push(work));
  const code = new Projects(setup).codeOf('app');
  const start = { view, head: state.head, runner };
  rig.member().act('echo made >code/app/a.txt; emit done');

  const inputs = { setup, code, progress, start, cancel: signal, isOutOfTime: () => false };
  const { work } = await attempt(inputs, new OwnFolder(ctx, sync, 1));

  expect(work.ended.attempt).toMatchObject({
    kind: 'succeeded',
    events: [{ topic: 'outcome.done' }],
  });
  expect(box.git(code.repo.git.dir, 'show', `${work.takenBack.commit}:a.txt`)).toBe('made');
  expect(work.ran.records).toMatchObject([
    {
      ...{ kind: 'agent', issue: 7, status: 'build', attempt: 1, teamCommit: state.head },
      instructionsHash: shortHash('Build it.'),
      commits: { after: work.takenBack.commit },
    },
    { kind: 'check', ending: 'succeeded' },
  ]);
  const lastStages = saved.map((each) => Object.keys(each).at(-1));
  expect([...new Set(lastStages)]).toEqual(['started', 'ran', 'takenBack', 'ended']);
  expect(box.git('app.git', 'branch', '--list', 'botminter/*')).toBe('');
  expect(rig.claims()).toBe('');
});

test('a job that release 1.3.0 saved opens under the present keys', async () => {
  const box = new Sandbox();
  const record = { id: 'a', issue: 1, member: 'dev-1', since: '', renewedAt: '', beat: 0 };
  const hold = { record: { ...record, timeoutMs: 1000 }, commit: 'c' };
  const footing = { start: { branch: 'botminter/issue-1', commit: 'd' } };
  const file = box.write('assignment.json', JSON.stringify({ hold, job: {}, footing }));
  expect(await assignmentFile(file).read()).toEqual({
    claimState: hold,
    job: {},
    branchBase: footing,
  });
});

test('`log --json` tells each attempt at a status, and what the process made of it', async () => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  member.act('true');
  await member.started();
  await member.end();
  const stdout = await rig.box.ok(['log', '1', '--json'], { cwd: 'team' });
  const runs = JSON.parse(stdout).happenings.flatMap((each) => each.runs);
  expect(runs).toMatchObject([
    {
      status: 'build',
      attempt: 1,
      outcome: 'failed',
      teamCommit: expect.stringMatching(/^\w{40}$/),
    },
    { status: 'build', attempt: 2, outcome: 'done', instructionsHash: shortHash('') },
  ]);
});
