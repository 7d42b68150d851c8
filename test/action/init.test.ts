import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { projects } from '../fakes/github/projects.js';
import { handedOver, publish, startGitHub } from '../helpers/hosted.js';
import { Job } from '../helpers/job.js';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const WORKFLOWS = ['launch', 'manage', 'validate'].map((name) => `.github/workflows/${name}.yml`);
const init = { command: 'init', profile: 'rh-scrum' };
let github;
let jobs = 0;

const jobIn = (repository) =>
  new Job(box, `job-${++jobs}`, { github, repository, token: github.addWorkflowToken(repository) });
const filesOf = (repository, branch = 'main') =>
  github.git(repository, 'ls-tree', '-r', '--name-only', branch).split('\n');

function publishFiles(repository, files) {
  box.git('.', 'init', '-qb', 'main', repository);
  box.commit(repository, files);
  return publish(github, repository, box.path(repository));
}

beforeAll(async () => {
  github = await startGitHub(box);
  projects(github);
  publishFiles('acme/app', { 'main.c': '' });
});
afterAll(() => github.stop());

test('a missing repo is created, private, and gets the team with its labels', async () => {
  const token = github.addToken('operator');
  const inputs = {
    ...init,
    profile: 'compact',
    repository: 'operator/team',
    role: 'generalist',
    token,
  };
  const job = jobIn('acme/app');
  const { outputs, summary, commands, log } = await job.ok(inputs);

  expect(github.repos.get('operator/team').isPrivate).toBe(true);
  expect(outputs.commit).toBe(github.git('operator/team', 'rev-parse', 'main'));
  expect(outputs.members).toBe('["generalist"]');
  expect(filesOf('operator/team')).toEqual(expect.arrayContaining(WORKFLOWS));
  const config = github.git('operator/team', 'show', 'main:botminter.yml');
  expect(config).toMatch(/^board: github/m);
  expect(config).toMatch(/^transcripts: home/m);
  const labels = github.requests.filter(({ path }) => path.endsWith('/labels'));
  expect(labels.map(({ body }) => body.name)).toContain('status/po:accept');
  expect(summary).toContain(`${github.url}/operator/team/commit/${outputs.commit}`);

  const encoded = Buffer.from(`x-access-token:${token}`).toString('base64');
  const masked = commands.filter(({ name }) => name === 'add-mask').map(({ data }) => data);
  expect(masked).toEqual(expect.arrayContaining([token, encoded]));
  const written =
    log.replace(/^::add-mask::.*/gm, '') + summary + box.read(`${outputs.path}/.git/config`);
  for (const secret of [token, encoded]) expect(written).not.toContain(secret);

  const setUp = { command: 'board-setup', repository: 'operator/team', token };
  const labelsOnly = await job.ok({ ...setUp, 'workflow-token': token });
  expect(labelsOnly.outputs).toMatchObject({ path: outputs.path, changed: 'false' });

  const withProject = await job.ok(setUp);
  expect(github.projects[0].options.map(({ name }) => name)).toContain('po:accept');
  expect(withProject.outputs.commit).toBe(github.git('operator/team', 'rev-parse', 'main'));
  expect(github.git('operator/team', 'show', 'main:botminter.yml')).toMatch(/number: 1/);
  expect(withProject.summary).toContain('follow it on [the board]');
});

test('a token without the workflow scope mints the rest, and is told what it lacks', async () => {
  const permissions = { contents: 'write', administration: 'write' };
  const token = github.addToken('operator', { permissions });
  const inputs = { ...init, repository: 'acme/open', private: false, token };
  const { warnings, summary } = await jobIn('acme/app').ok(inputs);

  expect(github.repos.get('acme/open').isPrivate).toBe(false);
  expect(warnings).toEqual([expect.stringContaining("the 'workflow' scope")]);
  expect(github.git('acme/open', 'rev-list', '--count', 'main')).toBe('1');
  expect(filesOf('acme/open').filter((path) => WORKFLOWS.includes(path))).toEqual([]);
  expect(handedOver(summary)).toEqual(
    Object.fromEntries(
      WORKFLOWS.map((path) => [path, box.read(`${ROOT}/skeletons/team-repo/${path}`)]),
    ),
  );
});

test('a branch that holds code is refused, and a new branch beside it is taken', async () => {
  const job = await jobIn('acme/app').checkOut();
  const before = github.git('acme/app', 'rev-parse', 'main');
  expect((await job.run(init)).errors).toEqual([expect.stringContaining('already holds main.c')]);

  expect((await job.run({ command: 'members' })).errors).toEqual([
    expect.stringMatching(/^acme\/app is not a team repo.*'command: init'/),
  ]);

  await job.ok({ ...init, branch: 'team' });
  expect(filesOf('acme/app', 'team')).toContain('botminter.yml');
  expect(filesOf('acme/app', 'team')).not.toContain('main.c');
  expect(github.git('acme/app', 'rev-parse', 'main')).toBe(before);
  expect(box.git(job.workspace, 'status', '--short', '--branch')).toBe('## main...origin/main');
});

test.each([
  ['GITHUB_TOKEN', {}, /'repo' scope, or 'administration: write'/],
  ['an unknown role', { role: 'wizard' }, /no role 'wizard'. Available roles: human-assistant/],
  ["somebody else's account", { repository: 'stranger/team' }, /Check the name/],
])('with %s no repo is created', async (what, inputs, message) => {
  github.addAccount('stranger');
  const token = what === 'GITHUB_TOKEN' ? undefined : github.addToken('operator');
  const before = [...github.repos.keys()];
  const result = await jobIn('acme/app').run({ ...init, repository: 'acme/new', token, ...inputs });
  expect(result).toMatchObject({ code: 1, errors: [expect.stringMatching(message)] });
  expect([...github.repos.keys()]).toEqual(before);
});
