import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { audit } from '../../../src/inspect/audit/audit.js';
import { teamStatus } from '../../../src/inspect/status.js';
import { diagnoseTeam } from '../../../src/inspect/team-checks.js';
import { TeamSource } from '../../../src/inspect/team-source.js';
import { openTeam } from '../../../src/team/team.js';
import { APP, pullTeam } from './pull-team.js';

test("a colleague's open pull request holds the team back until it is closed or overruled, and a stranger's is only named", async () => {
  const team = await pullTeam();
  const { box, github, pulls } = team;
  const fixes = `Fixes ${(await team.board.issue(1)).url}`;
  box.commit('app', { 'mine.txt': 'Mine' });
  const [, second, first] = [`<!-- ${fixes} -->`, fixes, fixes, fixes, fixes].map((body, at) => {
    github.git(APP, 'fetch', '-q', box.path('app'), `main:mine-${at}`);
    return pulls.open(at < 3 ? 'maintainer' : 'stranger', {
      title: 'Mine',
      body,
      head: `mine-${at}`,
      base: 'main',
    });
  });
  const waitsFor = ({ number }) =>
    new RegExp(`waits for \\S+/pull/${number}, an open pull request`);
  await team.once();
  expect(await team.said()).toMatch(waitsFor(first));
  const { waiting } = await teamStatus(box.context({ cwd: 'team' }));
  expect(waiting).toMatchObject([{ issue: 1, reason: expect.stringMatching(waitsFor(first)) }]);

  pulls.close(first.number);
  await team.once();
  expect([await team.said(), team.calls()]).toEqual([expect.stringMatching(waitsFor(second)), []]);

  await team.human.comment(1, 'Start', 'maintainer');
  await team.once();
  expect(await team.status()).toBe('accept');
  const { comments } = await team.board.issue(1);
  expect(comments.filter(({ body }) => /pull\/5 says that it fixes/.test(body))).toHaveLength(1);
});

test("a title follows the issue's without a rework, and a person's own goes into the squash", async () => {
  const team = await pullTeam({ project: { merge: 'squash', title: '{type}: {title}' } });
  const { github, pulls } = team;
  await team.once();
  team.job('main', 'failure', 'No scope found in pull request title "feat: greet"');
  await team.once();
  expect([pulls.get(1).title, await team.said()]).toEqual([
    'feat: greet',
    expect.stringContaining("CI refuses the pull request's title"),
  ]);

  await team.board.amend(1, { title: 'feat(cli): greet' });
  await team.once();
  expect([pulls.get(1).title, await team.said(), team.calls().length]).toEqual([
    'feat(cli): greet',
    expect.stringContaining('waits for CI'),
    1,
  ]);

  pulls.touch(pulls.get(1), { title: 'feat(ui): greet' });
  team.job('main', 'success');
  await team.once();
  const { box } = team;
  const asApprover = { cwd: 'team', env: github.env(github.addToken('maintainer')) };
  const commit = team.tip().slice(0, 12);
  expect((await box.run(['board', 'show', '1'], asApprover)).stdout).toContain(commit);
  const wrong = await box.run(['board', 'approve', '1', '--commit', team.tip('main')], asApprover);
  expect(wrong.stderr).toContain(`asks about commit ${commit}`);
  await box.ok(['board', 'approve', '1', '--commit', commit], asApprover);
  await team.once();
  expect(github.git(APP, 'log', '-1', '--format=%s', 'main')).toBe('feat(ui): greet');
  const { changes, faults } = await audit(await TeamSource.open(box.context(asApprover)), '2000');
  const approval = { by: 'maintainer', via: 'cli', isReplyGone: false };
  expect([changes, faults]).toMatchObject([[{ merged: team.tip('main'), approval }], []]);
});

test("under a rule for signatures no hat starts without a key; with one, the team's account merges", async () => {
  const team = await pullTeam({ repo: { protectedBranches: ['main'], requiresSignatures: true } });
  const { box, github, repo } = team;
  const ctx = box.context({ cwd: 'team' });
  const cure = /takes only signed commits.* Set signing_key in team\/dev-1\/member.yml/;
  expect(await diagnoseTeam(ctx, await openTeam(ctx), false)).toContainEqual(
    expect.objectContaining({ state: 'failed', detail: expect.stringMatching(cure) }),
  );
  Object.assign(repo, {
    protectedBranches: [],
    rules: { main: [{ type: 'required_signatures' }] },
  });
  const { stderr } = await box.run(['launch', 'dev-1', '--once'], { cwd: 'team' });
  expect([stderr, team.calls()]).toEqual([expect.stringMatching(cure), []]);

  execFileSync('ssh-keygen', ['-qt', 'ed25519', '-N', '', '-f', box.path('home/key')]);
  const committer = box.git('team', 'config', 'user.email');
  repo.allowedSigners = box.write('signers', `${committer} ${box.read('home/key.pub')}`);
  const config = 'team/dev-1/member.yml';
  box.commit('team', { [config]: `${box.read(`team/${config}`)}signing_key: ~/key\n` });
  box.git('team', 'push', '-q');
  team.plan(
    'echo a >code/app/a; git -C code/app add a; git -C code/app -c user.email=a@b commit -qm A',
  );
  await team.once();
  expect(await team.said()).toContain(`Commit: \`${team.tip().slice(0, 12)}`);
  const runs = (await team.board.issue(1)).comments.flatMap(({ note }) => note?.runs ?? []);
  expect(runs[0].commits.after).toBe(team.tip());
  await team.approve();
  await team.once();
  const authors = github.git(APP, 'log', '--format=%an %ae', 'main^..main').split('\n');
  const account = expect.stringMatching(/^dev-1 \(botminter\) \d+\+builder@users\.noreply\./);
  expect(authors).toEqual([account, account, account]);

  // Other software may commit under that account, and only a member's commit needs a decision.
  box.git('app', 'pull', '-q', github.gitDir(APP), 'main');
  for (const name of ['Release', 'dev-1 (botminter)']) {
    box.write(`app/${name}`, name);
    box.git('app', 'add', '-A');
    box.git('app', 'commit', '-qm', name, `--author=${name} <${authors[0].split(' ').at(-1)}>`);
  }
  github.git(APP, 'fetch', '-q', box.path('app'), 'main:main');
  const { changes, faults } = await audit(await TeamSource.open(ctx), '2000');
  expect([changes.length, faults.map(({ commit }) => commit)]).toEqual([1, [team.tip('main')]]);
});
