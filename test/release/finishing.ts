import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { CLI, ROOT } from '../helpers/sandbox.js';
import { ISSUES, MEMBERS, MidWork } from './mid-work.js';

const SLOW = 600_000;
const CODE_HATS = ['dev_implementer', 'dev_code_reviewer', 'qe_verifier'];
const DESIGN_HATS = ['arch_designer', 'lead_design_reviewer'];

/** Tests that today's build finishes what a release left on a board, and pays for nothing twice. */
export function testFinishing(version, board) {
  const team = new MidWork(version);
  /** What the release itself says that it has run. 1.1.0 kept no runs. */
  let oldRuns = [];

  describe(`a team that release ${version} left in the middle of its work, on ${board}`, () => {
    beforeAll(() => team.make(board), SLOW);

    test('has requests, approvals, claims, an outcome in one of them, and spend', async () => {
      expect(claims(team).split('\n')).toHaveLength(MEMBERS.length);
      expect(team.box.git('home.git', 'show', 'refs/botminter/claims/10:claim.json')).toContain(
        'Report of 10',
      );
      expect(await statuses(team, team.released)).toEqual({
        'arch:design': [8, 9, 10],
        'dev:implement': [5, 6, 7],
        'po:accept': [1, 2],
        'po:design-review': [3, 4],
      });
      expect(JSON.parse(team.box.read('workspace-in-code/.ralph/spend.json')).total).toBe(0.5);
      if (version === '1.1.0') return;
      oldRuns = await loggedRuns(team, team.released);
      expect(oldRuns.length).toBeGreaterThan(11);
    });

    test(
      "is shown, and then finished, by today's build as it is",
      async () => {
        const head = team.head();
        expect(await loggedRuns(team, CLI)).toEqual(oldRuns);
        if (oldRuns.length > 0) {
          const byHat = async (cli) => (await team.json(cli, 'costs', '--by', 'hat')).rows;
          expect(await byHat(CLI)).toMatchObject(await byHat(team.released));
        }
        for (const command of ['status', 'board list', 'board show 1', 'board diff 1']) {
          await team.ok(CLI, ...command.split(' '));
        }
        expect(team.head()).toBe(head);
        await finish(team, CLI, oldRuns);
      },
      SLOW,
    );

    test(
      'is finished by its pinned copy after an upgrade',
      async () => {
        team.restore();
        const config = team.read('botminter.yml');
        await team.ok(CLI, 'upgrade');
        expect(team.read('botminter.yml')).toBe(config.replace('format: 1', 'format: 2'));
        expect(team.box.read('team/.botminter/dist/index.js')).toBe(
          readFileSync(join(ROOT, 'dist/index.js'), 'utf8'),
        );
        await finish(team, team.box.path('team/.botminter/dist/cli.js'), oldRuns);
      },
      SLOW,
    );
  });
}

const claims = ({ box }) =>
  box.git('home.git', 'for-each-ref', '--format=%(refname)', 'refs/botminter/claims');

async function statuses(team, cli) {
  const { board } = await team.json(cli, 'status');
  return Object.fromEntries(board.map(({ status, issues }) => [status, issues]));
}

async function loggedRuns(team, cli) {
  const ids = (await team.ok(cli, 'log', '--json')).match(/\b\d{8}T\d{6}Z-\w{8}\b/g);
  return [...new Set(ids)].sort();
}

async function finish(team, cli, oldRuns) {
  const once = (member) => team.ok(cli, 'launch', member, '--once', '--no-sandbox');
  for (const member of MEMBERS) await once(member);
  // The approvals that the release took have been acted on, and no request has been passed without.
  expect(await statuses(team, cli)).toEqual({
    'arch:plan': [4],
    'po:accept': [1, 5, 6, 7],
    'po:design-review': [3, 8, 9, 10],
  });
  for (const number of [1, 3, 5, 6, 7]) await team.approve(cli, number);
  await once(MEMBERS[0]);

  expectEachHatOnce(team);
  expectAllWork(team);
  expect(claims(team)).toBe('');
  const { changes } = await team.json(cli, 'audit');
  expect(changes.map(({ issue, approval }) => `${issue} ${approval.by}`).sort()).toEqual(
    [1, 2, 5, 6, 7].map((number) => `${number} operator`),
  );
  expect(team.box.read('prompts/5-dev_implementer')).toContain('The build needs the blue flag.');

  const status = await team.json(cli, 'status');
  expect(status.problems).toEqual([]);
  expect(await statuses(team, cli)).toEqual({
    'arch:plan': [3, 4],
    'po:design-review': [8, 9, 10],
  });
  const paid = team.calls().filter(({ hat }) => hat === 'dev_code_reviewer');
  for (const { member, costTodayUsd } of status.members) {
    const today = paid.filter((call) => call.member === member && status.at.startsWith(call.day));
    expect({ member, costTodayUsd }).toEqual({ member, costTodayUsd: 0.25 * today.length });
  }
  expect(await loggedRuns(team, cli)).toEqual(expect.arrayContaining(oldRuns));
  if (oldRuns.length === 0) return;
  expect((await team.json(cli, 'costs')).total.usd).toBe(0.25 * paid.length);
  expect(await team.ok(cli, 'log', '--run', oldRuns[0])).toContain('Work on issue #');
}

/** Only a hat that died before its outcome starts a second time. */
function expectEachHatOnce(team) {
  const hatsOn = ({ number }) =>
    team.calls().flatMap(({ issue, hat }) => (issue === number ? [hat] : []));
  expect(Object.fromEntries(ISSUES.map((issue) => [issue.number, hatsOn(issue)]))).toEqual({
    1: ['qe_test_designer', ...CODE_HATS],
    ...{ 2: CODE_HATS, 3: DESIGN_HATS, 4: DESIGN_HATS },
    ...{ 5: ['dev_implementer', ...CODE_HATS], 6: CODE_HATS, 7: CODE_HATS },
    ...{ 8: ['arch_designer', ...DESIGN_HATS], 9: DESIGN_HATS, 10: DESIGN_HATS },
  });
}

function expectAllWork(team) {
  expect(team.code('test-1.txt')).toBe('test 1');
  for (const { number, kind, member } of ISSUES) {
    const begun = ['in-code', 'in-design'].includes(member) ? 'first half\n' : '';
    if (kind === 'story') expect(team.code(`story-${number}.txt`)).toBe(`${begun}story ${number}`);
    else {
      const design = team.read(`projects/app/knowledge/designs/epic-${number}.md`);
      expect(design).toBe(`${begun}design ${number}`);
    }
    const thread = team.thread(number);
    const hat = kind === 'story' ? 'dev_implementer' : 'arch_designer';
    expect(thread).toContain(`Report of ${number} ${hat}.`);
    expect(thread.match(/Review requested/g)).toHaveLength(1);
    expect(thread).not.toContain('Processing failed');
  }
}
