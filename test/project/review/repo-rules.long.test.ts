import { expect, test } from '@jest/globals';
import { teamStatus } from '../../../src/inspect/status.js';
import { APP, pullTeam } from './pull-team.js';

test("a person's open pull request holds the team back, until it is closed or overruled", async () => {
  const team = await pullTeam();
  const { box, github, pulls } = team;
  const fixes = `Fixes ${(await team.board.issue(1)).url}`;
  box.commit('app', { 'mine.txt': 'Mine' });
  const [, second, first] = [`<!-- ${fixes} -->`, fixes, fixes].map((body, at) => {
    github.git(APP, 'fetch', '-q', box.path('app'), `main:mine-${at}`);
    return pulls.open('maintainer', { title: 'Mine', body, head: `mine-${at}`, base: 'main' });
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
});

test("a title follows the issue's without a rework, and a person's own goes into the squash", async () => {
  const team = await pullTeam({ project: { merge: 'squash', title: '{type}: {title}' } });
  const { github, pulls } = team;
  await team.once();
  expect(pulls.get(1).title).toBe('feat: greet');

  team.job('Lint the title', 'failure', 'A scope is missing');
  await team.board.amend(1, { title: 'feat(cli): greet' });
  await team.once();
  expect([pulls.get(1).title, team.calls().length]).toEqual(['feat(cli): greet', 1]);

  pulls.touch(pulls.get(1), { title: 'feat(ui): greet' });
  team.job('Lint the title', 'success');
  await team.once();
  await team.approve();
  await team.once();
  expect(github.git(APP, 'log', '-1', '--format=%s', 'main')).toBe('feat(ui): greet');
});
