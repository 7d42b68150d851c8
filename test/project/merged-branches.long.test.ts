import { expect, test } from '@jest/globals';
import { serve } from '../console/served.js';
import { Rig } from '../job/rig.js';
import { APP, pullTeam } from './review/pull-team.js';

const branchesOf = ({ box }) =>
  box.git('app.git', 'branch', '--format=%(refname:short)').split('\n');

test("a squashed epic's branches are deleted, and each change can still be shown", async () => {
  const rig = new Rig({ project: { merge: 'squash' } });
  const { box } = rig;
  await rig.file('epic', 'design');
  const member = rig.member();
  await member.work({ 'team-repo/knowledge/designs/epic-1.md': 'A design' });
  await rig.reply(1, 'Approved');
  await member.work({ '.ralph/report.md': 'One.\n# story: A\nDo a.' });
  await member.work({ 'code/app/a.txt': 'a\n' });
  await member.launch('--once').done;
  expect(branchesOf(rig)).toEqual(['botminter/issue-1', 'main']);
  await rig.reply(1, 'Approved');
  await member.scan();
  expect(branchesOf(rig)).toEqual(['main']);

  box.git('app.git', 'gc', '--quiet', '--prune=now');
  for (const args of [['1'], ['2'], ['1', '--since-review']]) {
    const shown = await box.ok(['board', 'diff', ...args], { cwd: 'team' });
    expect(shown.includes('+++ b/a.txt')).toBe(args.length === 1);
  }
  expect(await box.ok(['log', '2'], { cwd: 'team' })).toContain('merged it into #1');
  const { get, run } = await serve(box);
  const views = [await get('changes/1'), await get('changes/2')];
  run.child.kill();
  await run.done;
  expect(views).toMatchObject(Array(2).fill({ all: { files: [{ path: 'a.txt' }] } }));
});

test('a kill before the deletion is made up for, and a branch that has moved on stays', async () => {
  const rig = new Rig();
  const { box } = rig;
  for (const title of ['A', 'B']) await rig.file('story', 'build', title);
  const member = rig.member();
  for (const name of ['a', 'b']) await member.work({ [`code/app/${name}`]: name });

  const killsAtDeletion = box.beforeGit(
    'case "$*" in *" :refs/heads/botminter/"*) kill -9 $PPID; exit 1 ;; esac',
  );
  const killed = async (number) => {
    await rig.reply(number, 'Approved');
    const run = box.start(['launch', 'dev-1', '--once'], { cwd: 'team', env: killsAtDeletion });
    expect([(await run.done).signal, (await rig.issue(number)).state]).toEqual([
      'SIGKILL',
      'closed',
    ]);
  };
  await killed(1);
  rig.push('app', { late: '' }, 'botminter/issue-1');
  await killed(2);
  expect(branchesOf(rig)).toHaveLength(3);
  await member.scan();
  expect(branchesOf(rig)).toEqual(['botminter/issue-1', 'main']);
});

test.each(['merge', 'squash'])(
  'keep_branches keeps them, and without it a later %s deletes them too',
  async (way) => {
    const rig = new Rig({ project: { keep_branches: true, merge: way } });
    const member = rig.member();
    const merge = async (name) => {
      const number = await rig.file('story', 'build', name);
      await member.work({ [`code/app/${name}`]: name });
      await rig.reply(number, 'Approved');
      await member.scan();
    };
    await merge('a');
    expect(branchesOf(rig)).toEqual(['botminter/issue-1', 'main']);
    const config = rig.show('main:botminter.yml', 'home.git');
    rig.push('home', { 'botminter.yml': config.replace('keep_branches: true', '') });
    await merge('b');
    expect(branchesOf(rig)).toEqual(['main']);
  },
);

test("no pull request is closed by a deletion, and an earlier team's counts for nothing", async () => {
  const team = await pullTeam();
  const { github, pulls, box } = team;
  const branch = (name, from) => {
    box.commit('app', { [from]: '' });
    github.git(APP, 'fetch', '-q', box.path('app'), `main:${name}`);
  };
  branch('botminter/issue-1', 'old');
  const old = pulls.open('builder', { title: 'Old', head: 'botminter/issue-1', base: 'main' });
  old.created_at = '2020-01-01T00:00:00Z';
  pulls.merge(old.number);
  await team.human.file({ kind: 'story', title: 'Wave' });
  await team.once();
  expect(await team.status(1)).toBe('accept');

  branch('stacked', 'more');
  pulls.open('maintainer', { title: 'Stacked', head: 'stacked', base: 'botminter/issue-2' });
  for (const number of [1, 2]) await team.approve(number);
  await team.once();
  expect(pulls.list().map(({ merged_at, state }) => (merged_at ? 'merged' : state))).toEqual([
    ...['merged', 'merged', 'merged', 'open'],
  ]);
  expect([team.tip(), team.tip('botminter/issue-2')].map(Boolean)).toEqual([false, true]);
});
