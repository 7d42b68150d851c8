import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { CLI, ROOT } from '../helpers/sandbox.js';
import { MEMBERS, MidWork } from './mid-work.js';

const SLOW = 400_000;
const STORIES = [1, 2, 3];
const REVIEWERS = /^ {2}(?:dev_code|lead_design)_reviewer:.*\n/gm;

const team = new MidWork();
const { box } = team;

const stepsSoFar = () =>
  Object.fromEntries(
    [1, 2, 3, 4, 5, 6].map((number) => [
      number,
      team.calls().flatMap(({ issue, hat }) => (issue === number ? [hat] : [])),
    ]),
  );
const claims = () =>
  box.git('home.git', 'for-each-ref', '--format=%(refname)', 'refs/botminter/claims');
const once = (cli, member) => team.ok(cli, 'launch', member, '--once');

async function expectAllDone(cli) {
  // Only a hat that died before its outcome starts a second time.
  expect(stepsSoFar()).toEqual({
    1: ['qe_test_designer', 'dev_implementer', 'dev_code_reviewer', 'qe_verifier'],
    2: ['dev_implementer', 'dev_implementer', 'dev_code_reviewer', 'qe_verifier'],
    3: ['dev_implementer', 'dev_code_reviewer', 'qe_verifier'],
    4: ['arch_designer', 'arch_designer', 'lead_design_reviewer'],
    5: ['arch_designer', 'lead_design_reviewer'],
    6: ['arch_designer', 'lead_design_reviewer'],
  });
  expect(claims()).toBe('');

  const code = (file) => box.git('app.git', 'show', `main:${file}`);
  expect(['test-1', 'story-1', 'story-2', 'story-3'].map((name) => code(`${name}.txt`))).toEqual([
    'test 1',
    'story 1',
    'first half\nstory 2',
    'story 3',
  ]);
  const home = (path) => box.git('home.git', 'show', `main:${path}`);
  expect([4, 5, 6].map((epic) => home(`projects/app/knowledge/designs/epic-${epic}.md`))).toEqual([
    'first half\ndesign 4',
    'design 5',
    'design 6',
  ]);

  for (const number of [1, 2, 3, 4, 5, 6]) {
    const issue = home(`.github-sim/issues/${number}.md`);
    const hat = STORIES.includes(number) ? 'dev_implementer' : 'arch_designer';
    expect(issue).toContain(`Report of ${number} ${hat}.`);
    expect(issue.match(/Review requested/g)).toHaveLength(1);
    expect(issue).not.toContain('Processing failed');
  }
  expect(box.read('prompts/2-dev_implementer')).toContain('The build needs the blue flag.');

  const status = await team.json(cli, 'status');
  expect(status.problems).toEqual([]);
  expect(status.board).toEqual([{ status: 'po:design-review', issues: [4, 5, 6] }]);
  const paid = team
    .calls()
    .filter(({ hat, day }) => hat === 'dev_code_reviewer' && status.at.startsWith(day));
  for (const { member, costTodayUsd } of status.members) {
    const expected = 0.25 * paid.filter((call) => call.member === member).length;
    expect({ member, costTodayUsd }).toEqual({ member, costTodayUsd: expected });
  }
}

async function finishWith(cli) {
  for (const member of MEMBERS) await once(cli, member);
  for (const story of STORIES) await team.ok(cli, 'board', 'approve', String(story));
  await once(cli, MEMBERS[0]);
  await expectAllDone(cli);
}

describe('a team that release 1.1.0 left in the middle of its work', () => {
  beforeAll(() => team.make(), SLOW);

  test('has an issue at a gate, five claims, an outcome in one of them, and spend', async () => {
    expect(claims().split('\n')).toHaveLength(5);
    expect(box.git('home.git', 'show', 'refs/botminter/claims/6:claim.json')).toContain(
      'Report of 6',
    );
    expect((await team.json(team.released, 'status')).board).toEqual([
      { status: 'arch:design', issues: [4, 5, 6] },
      { status: 'dev:implement', issues: [2, 3] },
      { status: 'po:accept', issues: [1] },
    ]);
    expect(JSON.parse(box.read('workspace-in-code/.ralph/spend.json')).total).toBe(0.25);
  });

  test("is finished by today's build as it is", () => finishWith(CLI), SLOW);

  test(
    'is finished by its pinned copy after an upgrade',
    async () => {
      team.restore();
      await team.ok(CLI, 'upgrade');
      expect(box.read('team/.botminter/dist/index.js')).toBe(
        readFileSync(join(ROOT, 'dist/index.js'), 'utf8'),
      );
      await finishWith(box.path('team/.botminter/dist/cli.js'));
    },
    SLOW,
  );

  test(
    'is finished by old and new members, who hand each issue to and fro',
    async () => {
      const { released } = team;
      team.restore();
      await team.hire(['veteran']);
      team.edit({
        ...Object.fromEntries(
          MEMBERS.map((name) => [`team/${name}/ralph.yml`, (text) => text.replace(REVIEWERS, '')]),
        ),
        'team/veteran/ralph.yml': (text) =>
          text.replace(/^ {2}(?!board_scanner|dev_code_r|lead_design_r)\w+: \{ import.*\n/gm, ''),
      });
      await team.ok(CLI, 'board', 'approve', '1');
      for (const member of MEMBERS.slice(0, -1)) await once(CLI, member);
      await Promise.all([once(CLI, MEMBERS.at(-1)), once(released, 'veteran')]);
      await once(released, 'veteran');
      await once(CLI, MEMBERS[0]);
      // The old member acts on the requests that a new one made.
      for (const story of ['2', '3']) await team.ok(released, 'board', 'approve', story);
      await once(released, 'veteran');

      await expectAllDone(CLI);
      const reviews = team.calls().filter(({ issue, hat }) => issue > 1 && /reviewer/.test(hat));
      expect(new Set(reviews.map(({ member }) => member))).toEqual(new Set(['veteran']));
    },
    SLOW,
  );
});
