import { beforeAll, expect, test } from '@jest/globals';
import { GitHub } from '../../../src/hosts/github/client.js';
import { CiReader } from '../../../src/hosts/github/forge/ci.js';
import { blockedIssues } from '../../../src/process/blocked.js';
import { lookUpCi, withLogs } from '../../../src/project/review/look-up-ci.js';
import { Git } from '../../../src/support/git/git.js';
import { ci } from '../../fakes/github/ci.js';
import { FakeGitHub } from '../../fakes/github/server.js';
import { Sandbox } from '../../helpers/sandbox.js';
import { commentsWith, lastComment, Table } from '../../process/table.js';

const box = new Sandbox();
const WORKFLOW =
  "on: { pull_request: { paths: ['src/**'] } }\njobs: { unit: { name: test }, lint: {} }";
const commits = {};
let github;

beforeAll(async () => {
  github = await FakeGitHub.start(ci);
  box.git('.', 'init', '-qb', 'main', 'app');
  const commit = (files) => (box.commit('app', files), box.git('app', 'rev-parse', 'HEAD'));
  commits.main = commit({ '.github/workflows/ci.yml': WORKFLOW });
  commits.readme = commit({ 'README.md': 'Hello' });
  commit({ 'src/app.js': '1' });
  commits.code = commit({ 'README.md': 'Hello again' });
});

/** A story whose last hat has just approved. `scan` reads its CI from the fake, and lets the gate act. */
function atGate({ required = [], ignored = [], change = 'code', token } = {}) {
  const at = { owner: 'acme', repo: `app${github.repos.size}` };
  const { fullName } = github.addRepo(`acme/${at.repo}`);
  github.startRun();
  const ctx = box.context({ env: github.env(github.addToken('acme', token)) });
  const reader = new CiReader({ api: new GitHub(ctx), at }, ctx.clock);
  const forge = {
    hasPulls: true,
    workflowFolders: ['.github/workflows'],
    ci: (commit) => reader.read(commit),
    log: (job) => reader.log(job),
    rules: async () => ({ requiredChecks: required }),
  };
  const git = new Git(ctx, box.path('app'));
  const project = { ci_ignore: ignored };
  const code = {
    pulls: { forge, titleLints: new Map() },
    repo: { ctx, git, project, fetch() {}, contains: () => false },
  };
  const pull = { number: 2, url: 'https://example.com/pull/2', state: 'open', replies: [] };
  const tip = { branch: 'botminter/issue-1', commit: commits[change] };
  const base = { branch: 'main', commit: commits.main };
  const table = new Table();
  const story = table.at('story', 'qe:verify');
  return {
    table,
    story,
    job: (name, result, log = 'FAIL', commit = tip.commit) =>
      github.setJob(fullName, commit, name, result, log),
    status: (...args) => github.setStatus(fullName, tip.commit, ...args),
    async scan(reply?) {
      if (reply) table.say(story, reply);
      const found = await withLogs(code, await lookUpCi(code, { tip, base, pull }));
      const facts = { documents: [], children: [] };
      table.onForge = () => ({ pull, facts, ci: { ...found, at: Date.parse(table.tick(0)) } });
      if (story.status === 'qe:verify') table.emit(story, 'approved');
      table.scan();
      return lastComment(story);
    },
  };
}

test.each([{}, { isFineGrained: true }])(
  'a red `continue-on-error` job in a green run is no failure, with the token %j',
  async (token) => {
    const { job, scan, story } = atGate({ token });
    github.continueOnError.add('nightly');
    job('test', 'success');
    job('nightly', 'failure');
    const request = await scan();
    expect(request).toMatch(/Review requested[^]*failed, as its workflow allows: `nightly`/);
    expect(request).not.toContain('CI fails');
    await scan('Approved');
    expect(story.status).toBe('done');
  },
);

test('but it is one where the branch requires it', async () => {
  const { job, scan, story } = atGate({ required: ['nightly'] });
  github.continueOnError.add('nightly');
  job('nightly', 'failure');
  await scan();
  expect(story.status).toBe('dev:implement');
});

test('a hat is not sent at a job that is allowed to fail on the base, and does', async () => {
  const { job, scan } = atGate();
  github.continueOnError.add('nightly');
  job('nightly', 'failure', 'FAIL', commits.main);
  job('nightly', 'failure');
  job('test', 'failure');
  expect(await scan()).toMatch(/^CI fails on `\w+`: `test`\.\n/);
});

test.each([
  ['is not required', ['test'], ({ job }) => job('x', 'failure'), 'does not require: `x`.'],
  ['has lost its log', [], ({ job }) => job('x', 'failure', null), 'to act on: `x`.'],
  [
    'is required and has no log',
    ['x'],
    ({ status }) => status('x', 'error', 'No `access` for @you'),
    "to act on: `x` (`No 'access' for @you`).",
  ],
  [
    'a step has posted into a green run',
    [],
    ({ job }) => (github.notJobs.add('report'), job('report', 'failure')),
    'to act on: `report`.',
  ],
  [
    "is cancelled, and has the name of another workflow's",
    [],
    ({ job }) => (github.startRun({ workflow_id: 2 }), job('test', 'cancelled')),
    'no result for `test`.',
  ],
  [
    'is cancelled before its run has a job',
    [],
    ({ job }) => {
      github.startRun({ workflow_id: 2, name: 'Browsers' });
      github.neverMade.add('e2e');
      job('e2e', 'cancelled');
    },
    'no result for `Browsers`.',
  ],
  [
    'waits for a person',
    [],
    ({ status }) => status('cla', 'pending', 'Contributor License Agreement is not signed yet.'),
    'waits for a person**: `cla` (`Contributor License Agreement is not signed yet.`).',
  ],
])('a check that %s is a warning, and can be approved over', async (_, required, report, words) => {
  const gate = atGate({ required });
  gate.job('test', 'success');
  report(gate);
  const warnings = (await gate.scan()).split('\n').filter((line) => line.includes('⚠️'));
  expect(warnings).toEqual([expect.stringContaining(words)]);
  await gate.scan('Approved');
  expect(gate.story.status).toBe('done');
});

test.each([1, 60])('one more red check after %i beats an approval, and is named', async (count) => {
  const { status, scan, story, table } = atGate({ change: 'readme' });
  status('late', 'success');
  for (let index = 0; index < count; index++) status(`preview ${index}`, 'failure');
  await scan();
  status('late', 'failure');
  expect(await scan('Approved')).toMatch(/new since the last request[^]*⚠️.*`late`/);
  expect(table.merges).toEqual([]);
  await scan('Approved');
  expect(story.status).toBe('done');
});

test('an approval while CI runs does not cover a check that then fails', async () => {
  const { status, scan, table } = atGate({ change: 'readme' });
  status('Vercel', 'pending');
  await scan();
  await scan('Approved');
  status('Vercel', 'failure');
  expect(await scan()).toContain('An approval from before this request does not count');
  expect(table.merges).toEqual([]);
});

test.each([
  ['success', 'Review requested', 'po:accept'],
  ['skipped', 'CI fails on', 'dev:implement'],
])('a failed job is replaced only by a result in a newer run: %s', async (result, said, status) => {
  const { job, scan, story } = atGate();
  job('test', 'cancelled');
  job('all-green', 'failure');
  github.startRun();
  job('test', 'success');
  job('all-green', result);
  expect([await scan(), story.status]).toEqual([expect.stringContaining(said), status]);
});

test('a required job that only sums up the others brings their logs to the hat', async () => {
  const { job, scan } = atGate({ required: ['all-green'] });
  job('test', 'failure', 'FAIL greets');
  job('all-green', 'failure', 'A job has failed');
  expect(await scan()).toMatch(/CI fails on .*`all-green`, `test`[^]*FAIL greets/);
});

test('`ci_ignore` leaves out checks that are red, pending or missing, and no others', async () => {
  const ignored = ['test (nightly, *)', 'tide', 'deploy', 'lin'];
  const { job, status, scan } = atGate({ ignored, required: ['deploy'] });
  job('test (nightly, arm)', 'failure');
  status('tide', 'pending');
  const request = await scan();
  expect(request).toContain('Review requested');
  expect(request).not.toMatch(/⚠️|nightly|tide/);
  job('lint', 'failure');
  expect(await scan()).toContain('does not require: `lint`.');
});

test('an ignored status does not stand for a workflow that has yet to start', async () => {
  const { status, scan, table } = atGate({ ignored: ['Vercel'] });
  status('Vercel', 'success');
  expect(await scan()).toContain('waits for CI');
  expect(blockedIssues(table.view)).toMatchObject([
    { by: [], reason: expect.stringMatching(/^waits for CI/) },
  ]);
});

test.each([
  ['readme', [], /^\*\*Review requested[^⚠]*$/],
  ['code', [], /^This issue waits for CI/],
  ['readme', ['test (20)'], /Required, but not started: `test \(20\)`/],
  ['readme', ['buildkite'], /^This issue waits for CI/],
])('under a path filter, a change to the %s with %j required', async (change, required, said) => {
  expect(await atGate({ change, required }).scan()).toMatch(said);
});

test('the issue quotes a pending status at once, and once', async () => {
  const early = atGate();
  early.status('policy', 'pending', '0/1 rules approved');
  expect(await early.scan()).toMatch(/waits for CI[^]*Pending: `policy` \(`0\/1 rules approved`\)/);
  await early.scan();
  expect(commentsWith(early.story, 'Pending')).toHaveLength(1);

  const { job, status, scan, story, table } = atGate();
  job('test', 'in_progress');
  await scan();
  job('test', 'success');
  status('policy', 'pending', '0/1 rules approved');
  expect(await scan()).toMatch(/still waits for CI[^]*`0\/1 rules approved`/);
  expect(table.waiting()).toEqual([]);
  status('other', 'pending', 'Building');
  await scan();
  expect(commentsWith(story, 'Pending')).toHaveLength(1);
});

test('a green status or code scan does not stand for a workflow that never starts', async () => {
  const { job, status, scan, table } = atGate();
  github.startRun({ workflow_id: 2, event: 'dynamic' });
  job('CodeQL', 'success');
  status('Vercel', 'success');
  expect(await scan()).toContain('waits for CI');
  table.tick(11 * 60_000);
  expect(await scan()).toContain(
    '⚠️ The project has CI, but no workflow for this change has started.',
  );
});

test.each([
  ['failure', 'success', 'dev:implement'],
  ['success', 'failure', 'po:accept'],
])("a %s stands, whatever a fork's run of that commit says", async (ours, theirs, status) => {
  const { job, scan, story } = atGate();
  job('test', ours);
  github.startRun({ head_repository: { id: 7 } });
  job('test', theirs);
  await scan();
  expect(story.status).toBe(status);
});

test('an approval over an overdue check does not cover another that is unfinished', async () => {
  const { job, status, scan, story, table } = atGate();
  job('test', 'success');
  status('policy', 'pending');
  await scan();
  table.tick(3 * 3_600_000);
  expect(await scan()).toContain('no result for `policy`.');
  job('test', 'in_progress');
  expect(await scan('Approved')).toContain('no result for `test`, `policy`.');
  expect(table.merges).toEqual([]);
  await scan('Approved');
  expect(story.status).toBe('done');
});
