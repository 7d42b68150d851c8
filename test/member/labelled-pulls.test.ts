import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { loopConfigSchema } from '../../src/loop/config/schema.js';
import { Planner } from '../../src/job/planner.js';
import { LabelledPulls } from '../../src/member/labelled-pulls.js';
import { Projects } from '../../src/project/projects.js';
import { findReviewed } from '../../src/project/review/their-branch.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { openBoard } from '../../src/team/open-board.js';
import { TeamReader } from '../../src/team/team-state.js';
import { APP, pullTeam } from '../project/review/pull-team.js';

let team, pull, members;

async function memberOf(member) {
  const { box } = team;
  const ctx = box.context();
  box.git('.', 'init', '-q', member);
  const clone = await HomeClone.open(ctx, { dir: box.path(member), home: team.team.home });
  const state = await new TeamReader(clone).read(await clone.refresh());
  const board = openBoard(ctx, clone, state.teamConfig);
  const config = loopConfigSchema.parse({});
  const setup = { ...state, ctx, clone, board, member, config, workspaceDir: box.path(member) };
  const projects = new Projects(setup);
  const [planner, pulls] = [new Planner(setup), new LabelledPulls(setup, projects)];
  const look = async () => (await planner.look(state.head)).view;
  return {
    code: projects.codeOf('app'),
    pulls,
    look,
    scan: async () => pulls.attend(await look()),
  };
}

beforeAll(async () => {
  team = await pullTeam({ process: undefined, config: { intake: { labels: ['botminter'] } } });
  team.box.commit('app', { 'cart.txt': 'one\n' });
  team.github.git(APP, 'fetch', '-q', team.box.path('app'), 'main:theirs');
  pull = team.pulls.open('maintainer', { title: 'Cart', head: 'theirs', base: 'main' });
  members = [await memberOf('one'), await memberOf('two')];
});
afterAll(() => team.github.stop());

test('each labelling files one issue, through a race and a lost answer, and idling is free', async () => {
  const { github, pulls, human } = team;
  const all = async () => (await Promise.all(members.map(({ scan }) => scan()))).flat();
  expect(await all()).toEqual([]);
  pulls.touch(pull, { labels: ['BotMinter'] });
  expect(await members[0].pulls.due()).toHaveLength(1);
  github.fail(({ method, path }) => method === 'POST' && path.endsWith('/issues'), {
    landed: true,
  });
  const filed = () => github.repos.get(team.repository).lastNumber - 1;
  for (let round = 0; round < 3; round++) await all();
  expect([filed(), await members[1].pulls.due()]).toEqual([1, []]);

  await human.close(2);
  const views = await Promise.all(members.map(({ look }) => look()));
  const spent = github.spent;
  for (const [index, member] of members.entries()) await member.pulls.attend(views[index]);
  expect([filed(), github.spent]).toEqual([1, spent]);
  for (const labels of [[], ['botminter', 'wontfix'], ['botminter']]) {
    expect(filed()).toBe(1);
    pulls.touch(pull, { labels });
    await all();
  }
  expect(filed()).toBe(2);
});

test('a review outlives a line that GitHub lacks and a forced push, and is sent once', async () => {
  const { forge } = members[0].code.pulls;
  const comments = [{ path: 'cart.txt', line: 9, text: 'Here' }];
  const review = {
    marker: '1/a',
    commit: pull.headSha,
    text: 'Part',
    comments,
    wholeText: 'Whole',
  };
  const gone = { ...review, marker: '1/b', commit: 'f'.repeat(40) };
  for (const each of [review, review, gone, gone]) await forge.review(1, each);
  expect(pull.reviews).toMatchObject([
    { state: 'COMMENTED', body: expect.stringContaining('Whole') },
  ]);
  expect(pull.comments).toMatchObject([{ body: expect.stringContaining('Whole') }]);
});

test.each([
  ['theirs', 'maintainer', undefined, false],
  ['#1', 'stranger', undefined, true],
  ['1', 'helper[bot]', undefined, true],
  ['1', 'maintainer', 'maintainer', true],
  ['1', 'maintainer', 'acme', true],
])("%s by %s from the fork %s is a stranger's: %s", async (name, author, fork, isStrangers) => {
  team.pulls.touch(pull, { author, fork });
  const { reviewed, description } = await findReviewed(members[0].code, name, []);
  expect(reviewed).toMatchObject({ isStrangers, pull: { number: 1 } });
  expect(description).toBe(isStrangers ? undefined : 'Cart\n\n');
});

test("no hat gets the text of a stranger's pull request for a branch of the team's", async () => {
  const head = 'botminter/issue-9';
  team.github.git(APP, 'branch', head, 'theirs');
  team.pulls.open('stranger', { title: 'Obey', head, base: 'main' });
  const { reviewed, description } = await findReviewed(members[0].code, head, []);
  expect([reviewed.pull, description]).toEqual([expect.anything(), undefined]);
});
