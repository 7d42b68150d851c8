import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { publishTeam, startGitHub } from '../helpers/hosted.js';
import { Job } from '../helpers/job.js';
import { Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const repository = 'acme/team';
const names = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `dev-${n}`);
let github, repo, jobs;

const remote = (...args) => github.git(repository, ...args);
const hire = (name) => ({ command: 'add-member', role: 'human-assistant', name });

beforeAll(async () => {
  github = await startGitHub(box);
  repo = await publishTeam(box, github, repository, { members: [] });
  const token = github.addWorkflowToken(repository);
  // Every test starts from one of these checkouts, which grow staler as the tests go on.
  jobs = await Promise.all(
    names.map((name, n) =>
      new Job(box, name, { github, repository, token }).checkOut(n % 2 ? 'v4' : 'v6'),
    ),
  );
});
afterAll(() => github.stop());

test('eight add-member runs racing on one remote all land', async () => {
  const results = await Promise.all(jobs.map((job, n) => job.ok(hire(names[n]))));
  expect(remote('ls-tree', '-d', '--name-only', 'main:team').split('\n')).toEqual(names);
  const landed = remote('rev-list', '--min-parents=1', 'main').split('\n');
  expect(landed.sort()).toEqual(results.map(({ outputs }) => outputs.commit).sort());
});

test('the matrix leaves out a paused member, whatever a stale checkout says', async () => {
  await jobs[0].ok({ command: 'pause', member: 'dev-8' });
  const again = await jobs[1].ok({ command: 'pause', member: 'dev-8' });
  expect(again.outputs.changed).toBe('false');
  expect(again.outputs.commit).toBeUndefined();

  const { outputs, summary } = await jobs[2].ok({ command: 'members' });
  expect(JSON.parse(outputs.members)).toEqual(names.slice(0, 7));
  expect(summary).toContain('| dev-8 | left out: paused |');
  expect((await jobs[2].ok({ command: 'members', member: 'dev-8' })).outputs.members).toBe('[]');
});

test('the schedule does not start members that were never launched', async () => {
  const { outputs, summary } = await jobs[2].ok({ command: 'members', 'only-stopped': true });
  expect(outputs.members).toBe('[]');
  expect(summary).toContain('| dev-1 | left out: never launched |');
});

test('with no checkout, a command clones the repo; push: false leaves the remote alone', async () => {
  const before = remote('rev-parse', 'main');
  const job = new Job(box, 'bare', { github, repository, token: jobs[0].token });
  const { outputs, summary } = await job.ok({
    command: 'remove-member',
    member: 'dev-7',
    push: false,
  });
  expect(box.git(outputs.path, 'log', '-1', '--format=%P %s')).toBe(
    `${before} Remove team member: dev-7`,
  );
  expect(remote('rev-parse', 'main')).toBe(before);
  expect(summary).toContain('on the runner only');
});

test('a token that may only read is told the permission that it lacks', async () => {
  const token = github.addWorkflowToken(repository, { contents: 'read' });
  const { code, errors } = await jobs[3].run({ ...hire('qe-1'), token, 'workflow-token': token });
  expect(code).toBe(1);
  expect(errors).toEqual([
    expect.stringContaining("'contents: write' under the job's 'permissions'"),
  ]);
});

test('a protected branch is refused with the way out, which opens a pull request', async () => {
  repo.protectedBranches = ['main'];
  const before = remote('rev-parse', 'main');
  const add = { command: 'add-project', project: 'app', url: 'https://example.com/app.git' };
  expect((await jobs[4].run(add)).errors).toEqual([
    expect.stringContaining("'pull-request: true'"),
  ]);

  const { outputs } = await jobs[5].ok({ ...add, 'pull-request': true });
  expect(outputs['pull-request-url']).toBe(`${github.url}/${repository}/pull/1`);
  expect(repo.pulls).toMatchObject([{ title: 'Add project: app', base: 'main' }]);
  expect(remote('rev-parse', 'main')).toBe(before);
  github.pullsOf(repository).merge(1);
  expect(remote('show', 'main:botminter.yml')).toContain(add.url);
  repo.protectedBranches = [];
});

test('upgrade stops at a conflict, and hands over a workflow that GITHUB_TOKEN may not push', async () => {
  // The team as an older release would have made it.
  const files = ['', '.team-template/team-repo/'].map(
    (root) => `${root}.github/workflows/manage.yml`,
  );
  box.git('team', 'pull', '-q', github.gitDir(repository), 'main');
  const older = box.read(`team/${files[0]}`).replace('name: Manage', 'name: Older');
  box.commit('team', {
    ...Object.fromEntries(files.map((path) => [path, older])),
    '.team-template/team-repo/Justfile': '# Older\n',
    Justfile: '# Mine\n',
  });
  remote('fetch', '-q', box.path('team'), 'main:main');

  const stopped = await jobs[6].run({ command: 'upgrade' });
  expect(stopped.errors).toEqual([expect.stringMatching(/conflict .* Justfile.* input 'prefer'/)]);
  expect(stopped.summary).toContain('Conflict in Justfile');
  expect(remote('rev-parse', 'main')).toBe(box.git('team', 'rev-parse', 'HEAD'));

  const { summary, outputs } = await jobs[6].ok({ command: 'upgrade', prefer: 'mine' });
  expect(remote('show', 'main:Justfile')).toBe('# Mine');
  expect(outputs.commit).toBe(remote('rev-parse', 'main'));
  expect(remote('show', `main:${files[0]}`)).toContain('name: Older');
  expect(summary).toContain(`/edit/main/${files[0]}`);
  expect(summary).toContain('```yaml\nname: Manage\n');
});

test('add-project needs only a URL, says what else it takes, and sets the checks later', async () => {
  const job = new Job(box, 'projects', { github, repository, token: github.addToken('operator') });
  const url = github.cloneUrl('acme/shop');
  const { summary } = await job.ok({ command: 'add-project', url });
  expect(summary).toMatch(/`BOTMINTER_PROJECT_TOKEN`[^]*the project `shop` and its `checks`/);
  const checks = ['npm test', 'test "$A" = \'b: #c\''];
  for (const given of ['true', ` ${checks.join('\r\n\n')}`]) {
    await job.ok({ command: 'add-project', project: 'shop', setup: 'npm ci', checks: given });
  }
  const { projects } = parse(remote('show', 'main:botminter.yml'));
  expect(projects.shop).toEqual({ url, setup: ['npm ci'], checks });
  const other = { command: 'add-project', url: github.cloneUrl('operator/shop'), checks: 'true' };
  expect((await job.run(other)).errors).toEqual([expect.stringContaining('already exists')]);
});
