import { describe, expect, test } from '@jest/globals';
import { APP, pullTeamAfterShift } from './pull-team.js';

const SQUASH = { project: { merge: 'squash' } };

async function atGate(options?) {
  const team = await pullTeamAfterShift(options);
  expect(await team.said()).toContain('Review requested');
  return team;
}

test('it is a draft while hats work on it, and says what no verdict is where that was written', async () => {
  const team = await atGate();
  const { pulls, github } = team;
  expect(
    github.requests.find(({ path, method }) => method === 'POST' && path.endsWith('/pulls')).body
      .draft,
  ).toBe(true);
  pulls.review('stranger', 1, 'APPROVED');
  pulls.review('copilot[bot]', 1, 'APPROVED');
  pulls.review('operator', 1, 'APPROVED');
  pulls.review('maintainer', 1, 'PENDING', { body: 'Approved' });
  pulls.review('maintainer', 1, 'DISMISSED', { body: 'Approved' });
  pulls.review('maintainer', 1, 'APPROVED', { commit: team.tip('main') });
  await team.once();
  expect(pulls.get(1).comments.at(-1).body).toContain('given on another commit');
  pulls.edit('operator', pulls.comment('maintainer', 1, 'Hm'), 'Approved');
  await team.once();
  expect(pulls.get(1).comments.at(-1).body).toContain('Someone other than its author has edited');
  await team.approve();
  pulls.comment('maintainer', 1, "Wait, don't merge yet");
  await team.once();
  expect(pulls.get(1).comments.at(-1).body).toContain('withdraws the approval');
  expect(team.isMerged()).toBe(false);

  pulls.comment('maintainer', 1, 'Rejected: greet louder');
  team.plan('exit 1');
  await team.once();
  expect([await team.status(), pulls.get(1).draft]).toEqual(['error', true]);
});

describe('merging it by hand finishes the issue', () => {
  test.each([
    ['with a merge commit', ({ pulls }) => pulls.merge(1)],
    [
      'squashed after "Update branch", with its branch deleted',
      ({ pulls, push, github }) => {
        push({ 'other.txt': 'other' });
        pulls.update(1);
        pulls.merge(1, { squash: true });
        github.git(APP, 'branch', '-D', 'botminter/issue-1');
      },
    ],
    [
      'squashed after "Update branch"',
      ({ pulls, push }) => {
        push({ 'other.txt': 'other' });
        pulls.update(1);
        pulls.merge(1, { squash: true });
      },
    ],
  ])('%s', async (_, merge) => {
    const team = await atGate();
    merge(team);
    const main = team.tip('main');
    await team.once();
    expect(await team.board.issue(1)).toMatchObject({ status: 'done', state: 'closed' });
    expect([team.tip('main'), team.calls().length]).toEqual([main, 1]);
  });
});

test('closing it while a merge waits asks what to do, once, and opens no other', async () => {
  const team = await atGate();
  team.repo.protectedBranches = ['main'];
  await team.approve();
  await team.once();
  expect(await team.said()).toContain('main is protected. GitHub wants an approving review');
  team.pulls.close(1);
  await team.once();
  await team.once();
  const { comments } = await team.board.issue(1);
  expect(comments.filter(({ body }) => body.includes('closed without a merge'))).toEqual([
    comments.at(-1),
  ]);
  expect(team.pulls.list()).toHaveLength(1);

  await team.human.comment(1, 'Rejected: again', 'maintainer');
  team.plan('echo more >code/app/more.txt');
  await team.once();
  expect(team.pulls.list().map(({ state }) => state)).toEqual(['closed', 'open']);
});

describe('after an approval', () => {
  test.each([
    ['only forbids force pushes', ['non_fast_forward', 'deletion'], 'merge', true],
    ['wants a linear history', ['required_linear_history'], 'merge', false],
    ['wants a linear history', ['required_linear_history'], 'squash', true],
    ['wants signatures', ['required_signatures'], 'merge', false],
  ])(
    'a ruleset that %s (%j), with `merge: %s`, lets the team merge: %s',
    async (_, types, merge, isMerged) => {
      const team = await atGate(merge === 'squash' ? SQUASH : {});
      team.repo.rules = { main: types.map((type) => ({ type })) };
      await team.approve();
      await team.once();
      expect([team.isMerged(), team.pulls.get(1).state]).toEqual([
        isMerged,
        isMerged ? 'closed' : 'open',
      ]);
      // The member's token might have bypassed the rule.
      expect(await team.said()).not.toContain('refused the push');
    },
  );

  test('nothing is merged while GitHub fails to tell the rules, the reviews or CI', async () => {
    const team = await atGate();
    await team.approve();
    const asks = [/\/branches\/main$/, /\/pulls$/, /check-runs$/, /\/status$/, /pullRequest\(/];
    for (const pattern of asks) {
      const isAsked = ({ path, body }) => pattern.test(body.query ?? path);
      const undo = team.github.fail(isAsked, { times: Infinity });
      await team.box.run(['launch', 'dev-1', '--for', '1ms'], { cwd: 'team' });
      undo();
      expect(team.github.requests.findLast(isAsked).status).toBe(502);
      expect([pattern, team.isMerged()]).toEqual([pattern, false]);
    }
    await team.once();
    expect(team.isMerged()).toBe(true);
  });
});

test('a token that may not see pull requests is said in the request, and the issue still decides', async () => {
  const team = await atGate({ token: { permissions: { contents: 'write' } } });
  expect(await team.said()).toMatch(/CI cannot be read in full[^]*The pull request cannot be read/);
  await team.approve();
  await team.once();
  expect(team.isMerged()).toBe(true);
});

test("without drafts or approvers, it is opened all the same, and the issue's author is asked", async () => {
  const team = await atGate({ repo: { hasDrafts: false }, config: { approvers: [] } });
  expect(team.pulls.get(1)).toMatchObject({ draft: false, reviewers: ['operator'] });
  expect(await team.said()).toContain('For @operator.');
});

test('with its branch deleted too, an approval does not call the issue done', async () => {
  const team = await atGate();
  team.pulls.close(1);
  team.github.git(APP, 'branch', '-D', 'botminter/issue-1');
  await team.once();
  expect(await team.said()).toContain('Its branch is gone too');
  await team.approve();
  await team.once();
  expect(await team.said()).toContain('Restore the branch');
  expect((await team.board.issue(1)).state).toBe('open');
});

test('more work after a squash gets a new one', async () => {
  const team = await atGate(SQUASH);
  await team.approve();
  await team.once();
  await team.human.reopen(1);
  await team.human.move(1, 'build');
  team.plan('echo more >code/app/more.txt');
  await team.once();
  expect(team.pulls.list().map(({ state }) => state)).toEqual(['closed', 'open']);
});

test("`board diff` shows a person's push as unseen, and the whole of a branch that was rebased", async () => {
  const team = await atGate();
  const { box, github, pulls } = team;
  const diff = (...flags) => box.ok(['board', 'diff', '1', ...flags], { cwd: 'team' });
  expect(await diff('--since-review')).toContain('story-1.txt');
  box.git('app', 'fetch', '-q', github.gitDir(APP), 'botminter/issue-1:work');
  box.git('app', 'checkout', '-q', 'work');
  box.commit('app', { 'extra.txt': 'extra\n' });
  github.git(APP, 'fetch', '-q', box.path('app'), 'work:botminter/issue-1');
  await team.once();
  expect(await diff('--since-review')).toMatch(/^ extra\.txt .*\n 1 file changed/);

  box.git('app', 'checkout', '-q', 'main');
  team.push({ 'other.txt': 'other' });
  box.git('app', 'cherry-pick', 'main..work');
  github.git(APP, 'fetch', '-q', box.path('app'), 'main:main');
  const [now, mergeCommit] = [github.now(), team.tip('main')];
  pulls.touch(pulls.get(1), { state: 'closed', closed_at: now, merged_at: now, mergeCommit });
  await team.once();
  expect(await team.status()).toBe('done');
  expect(await diff()).toMatch(/extra\.txt .*\n story-1\.txt .*\n 2 files changed/);
});
