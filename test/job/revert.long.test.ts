import { expect, test } from '@jest/globals';
import { Job } from '../helpers/job.js';
import { APP, pullTeam } from '../project/review/pull-team.js';

test('on GitHub, a merged issue is reopened and merged again, and then reverted with no hat', async () => {
  const team = await pullTeam({ project: { checks: ['test -e README.md'], probe_seconds: 0 } });
  const { box, github, human, pulls } = team;
  const cli = (...args) => box.ok(args, { cwd: 'team' });
  const files = () => github.git(APP, 'ls-tree', '--name-only', 'main').split('\n');
  await team.once();
  await team.approve();
  await team.once();

  const { stderr } = await box.run(['board', 'reject', '1', 'No.'], { cwd: 'team' });
  expect(stderr).toContain("'botminter board reopen 1");
  // A browser reopens it at once, and the words come later.
  await human.reopen(1);
  await team.once();
  expect(await team.board.issue(1)).toMatchObject({ state: 'open', status: 'done' });
  await human.comment(1, 'It still happens');
  team.plan('echo more >code/app/more.txt');
  await team.once();
  expect([await team.status(), files()]).toEqual(['accept', ['README.md', 'story-1.txt']]);
  expect(pulls.list().map(({ state }) => state)).toEqual(['closed', 'open']);
  await team.approve();
  await team.once();
  expect(team.tip()).toBe('');

  const revert = ['board', 'revert', '1', 'It is slow.', '--json'];
  expect((await box.run(revert, { cwd: 'team' })).stderr).toContain('no person with write');
  const env = github.env(github.addToken('operator'));
  const { number } = JSON.parse(await box.ok(revert, { cwd: 'team', env }));
  await team.once();
  const request = (await team.board.issue(number)).comments.at(-1).note;
  expect(request.proposal.evidence).toContainEqual(expect.objectContaining({ result: 'passed' }));
  expect(files()).toContain('more.txt');
  await team.approve(number);
  await team.once();
  expect([files(), team.calls().length]).toEqual([['README.md'], 2]);

  const { ok, changes } = JSON.parse(await cli('audit', '--json'));
  expect([ok, changes.map(({ issue, revertedBy }) => [issue, revertedBy])]).toEqual([
    true,
    [
      [1, number],
      [1, number],
      [number, undefined],
    ],
  ]);
  expect(await cli('log', '1')).toMatch(/reverted by #\d[^]*merged it[^]*merged it[^]*reverted it/);
  expect(await cli('costs')).toMatch(/#1 \(reverted\)[^]*1 merged.*1 since reverted/);

  const { repository } = team;
  const token = github.addWorkflowToken(repository);
  const job = new Job(box, 'manage', { github, repository, token, env: { GITHUB_ACTOR: 'ann' } });
  box.git('.', 'clone', '-q', box.path('home.git'), job.workspace);
  await job.ok({ command: 'revert', change: `#${number}`, text: 'We need it.' });
  await team.once();
  const { body, status } = await team.board.issue(number + 1);
  expect([body, status]).toEqual([expect.stringMatching(/`ann`[^]*We need it/), 'accept']);
  const brought = github.git(APP, 'ls-tree', '--name-only', `botminter/issue-${number + 1}`);
  expect([brought.includes('more.txt'), team.calls().length]).toEqual([true, 2]);
}, 400_000);
