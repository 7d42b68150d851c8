import { expect, test } from '@jest/globals';
import { PROJECT_TOKEN_VARIABLE } from '../../../src/support/secrets.js';
import { APP, pullTeam, pullTeamAfterShift, WORKFLOW } from './pull-team.js';

const KEEP_PROMPT = 'printf %s "$prompt" >"$here/prompt"';
const WITH_CI = { files: WORKFLOW, project: { ci_ignore: 'tide' } };

test.each([
  ['a classic token', {}],
  ['a fine-grained token, which may not read check runs', { isFineGrained: true }],
])('CI that turns red after the request beats an approval, with %s', async (_, token) => {
  const team = await pullTeamAfterShift();
  const secret = team.github.addToken('builder', token);
  team.box.env[PROJECT_TOKEN_VARIABLE] = secret;
  team.plan(KEEP_PROMPT);
  team.job('test', 'failure', `FAIL greets\n\`\`\`\n@everyone ${secret}\n${'ok\n'.repeat(5000)}`);
  await team.approve();
  await team.once();
  expect(team.isMerged()).toBe(false);
  expect(team.box.read('prompt')).toMatch(/CI fails on[^]*FAIL greets/);
  expect(JSON.stringify(await team.board.issue(1))).not.toContain(secret);
  // The scripted developer changed nothing, so a third attempt is not paid for.
  expect([await team.status(), team.calls().length]).toEqual(['error', 2]);
  expect(await team.said()).toContain('The rework changed nothing');
});

test("another service's status counts, and an approval waits while one is pending", async () => {
  const team = await pullTeamAfterShift();
  team.github.setStatus(APP, team.tip(), 'buildkite', 'pending');
  await team.approve();
  await team.once();
  expect([team.isMerged(), await team.said()]).toEqual([
    false,
    expect.stringContaining('merged once that passes'),
  ]);
  team.github.setStatus(APP, team.tip(), 'buildkite', 'success');
  await team.once();
  expect(team.isMerged()).toBe(true);
});

test('red checks that no hat can mend cost no rework, and are merged over once the request has named them', async () => {
  const team = await pullTeamAfterShift(WITH_CI);
  team.job('test', 'failure', null);
  team.github.setStatus(APP, team.tip(), 'Vercel', 'failure', 'Git author must have access');
  team.github.setStatus(APP, team.tip(), 'tide', 'pending');
  await team.once();
  expect(await team.said()).toContain(
    '⚠️ **CI fails**, with no log for a hat to act on: `test`, `Vercel` (`Git author must have access`).',
  );
  await team.approve();
  await team.once();
  expect([team.isMerged(), team.calls().length]).toEqual([true, 1]);
});

test('a job that fails on the base too is said in the request, and nobody is paid for it', async () => {
  const team = await pullTeamAfterShift(WITH_CI);
  team.job('e2e', 'failure');
  team.job('e2e', 'failure', '', 'main');
  await team.once();
  expect(await team.said()).toContain('CI fails here and on the base branch too: `e2e`');
  expect(team.calls()).toHaveLength(1);
});

test('a required check that never starts holds the request back for ten minutes, and is then named', async () => {
  const parameters = {
    required_status_checks: [{ context: 'build' }],
    strict_required_status_checks_policy: false,
  };
  const team = await pullTeam({
    repo: { rules: { main: [{ type: 'required_status_checks', parameters }] } },
  });
  await team.once();
  expect(await team.said()).toContain('waits for CI');
  team.store.get(1).comments.at(-1).createdAt = new Date(Date.now() - 11 * 60_000).toISOString();
  await team.once();
  expect(await team.said()).toContain('Required, but not started: `build`');
});

test('`ci: ignore` reads none', async () => {
  const team = await pullTeam({ files: WORKFLOW, project: { ci: 'ignore' } });
  await team.once();
  team.job('test', 'failure');
  await team.approve();
  await team.once();
  expect(team.isMerged()).toBe(true);
  expect(team.github.requests.filter(({ path }) => /\/(commits|actions)\//.test(path))).toEqual([]);
});

test('with a fine-grained token, the gate still waits for Actions to start', async () => {
  const team = await pullTeam({ files: WORKFLOW, token: { isFineGrained: true } });
  await team.once();
  expect(await team.said()).toContain('waits for CI');
  team.job('test', 'success');
  await team.once();
  expect(await team.said()).toMatch(/fine-grained, it cannot have that[^]*passed: `test`/);
});

test('in `error` after a flaky job, the pull request is answered, takes Retry, and can be merged', async () => {
  const team = await pullTeamAfterShift(WITH_CI);
  const { pulls } = team;
  team.job('test', 'failure');
  await team.once();
  expect([await team.status(), team.calls().length]).toEqual(['error', 2]);
  // GitHub's times are in whole seconds.
  team.store.get(1).comments.at(-1).createdAt = new Date(Date.now() - 2000).toISOString();
  pulls.comment('stranger', 1, 'Retry');
  pulls.review('maintainer', 1, 'APPROVED');
  await team.once();
  await team.once();
  expect(pulls.get(1).comments.map(({ body }) => body)).toEqual([
    'Retry',
    expect.stringContaining('The team has stopped at an error'),
  ]);

  pulls.comment('maintainer', 1, 'Retry');
  await team.once();
  expect([await team.status(), team.calls().length]).toEqual(['error', 3]);
  pulls.get(1).draft = false;
  pulls.merge(1);
  await team.once();
  expect(await team.board.issue(1)).toMatchObject({ status: 'done', state: 'closed' });
});

test('a shift reads the waiting pull requests together, and misses nothing on any of them', async () => {
  const team = await pullTeam({ memberYml: { slots: 3 } });
  const { github, pulls } = team;
  for (const title of ['Second', 'Third']) await team.human.file({ kind: 'story', title });
  await team.once();
  const pullOf = (issue) => pulls.list().find(({ head }) => head === `botminter/issue-${issue}`);
  github.continueOnError.add('nightly');
  team.job('nightly', 'failure');
  github.setStatus(APP, pullOf(2).headSha, 'Vercel', 'failure');
  await team.once();
  expect(await team.said(2)).toContain('no log for a hat to act on: `Vercel`');

  const before = github.requests.length;
  await team.once();
  const paths = github.requests.slice(before).map(({ path }) => path);
  expect(paths.filter((path) => /\/(commits|actions)\//.test(path))).toEqual([]);
  const reads = github.requests.slice(before).filter(({ body }) => /pullRequest/.test(body.query));
  expect(reads).toHaveLength(1);

  // The last of these is on the second page.
  for (let count = 0; count < 5; count++) pulls.review('stranger', pullOf(3).number, 'COMMENTED');
  pulls.review('maintainer', pullOf(3).number, 'APPROVED');
  await team.once();
  expect(await team.status(3)).toBe('done');
});
