import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { play } from '../../src/rehearsal/team/play.js';
import { teamScenarioSchema } from '../../src/rehearsal/team/scenario.js';
import { setStage } from '../../src/rehearsal/team/stage.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { openBoard } from '../../src/team/open-board.js';
import { ROOT, Sandbox } from '../helpers/sandbox.js';
import { rehearse, signal, SLOW } from './rehearse-scenario.js';

const chore = (title, fields = {}) => ({ kind: 'chore', title, body: 'Do it.', ...fields });
const approve = (issue) => ({ issue, at: 'po:accept', say: 'Approved' });
/** The developer's step on an issue. It writes N.txt, and fails without the files of `needs`. */
const builds = (issue, needs = [], more = {}) => ({
  hat: 'dev_implementer',
  when: `Work on issue #${issue},`,
  run: ['cd code/app', ...needs.map((n) => `test -f ${n}.txt`), `echo ${issue} >${issue}.txt`].join(
    '\n',
  ),
  outcome: 'done',
  ...more,
});

test(
  'the shipped epic of dependent stories takes four calls a story on two slots, and none to file them',
  async () => {
    const text = readFileSync(join(ROOT, 'skeletons/scenarios/ordered-epic.yml'), 'utf8');
    // Neither of the later stories gets past its first hat until the other has started.
    const meet = `touch "$0.$BOTMINTER_ISSUE"; for n in $(seq 600); do [ -e "$0.3" -a -e "$0.4" ] && exit; sleep 0.1; done; exit 1`;
    const { issues } = await rehearse(
      text.replaceAll('run: test -f code/greeter/name.sh', (run) => `${run} && { ${meet}; }`),
    );
    expect(issues.slice(0, 9)).toEqual([1, 1, 1, 1, 1, 2, 2, 2, 2]);
    expect(issues.slice(9).toSorted()).toEqual([3, 3, 3, 3, 4, 4, 4, 4]);
  },
  SLOW,
);

test(
  'a critical blocker goes first, and what it blocks starts once it is merged',
  async () => {
    const { issues } = await rehearse({
      board: [
        chore('Blocked', { body: 'Blocked by #3' }),
        chore('Plain'),
        chore('Urgent', { priority: 'critical' }),
      ],
      iterations: [builds(1, [3], { prompt_contains: 'Kind: chore' }), builds(2), builds(3)],
      human: [approve(3), approve(1)],
      expect: { code: { '1.txt': '1', '2.txt': false } },
    });
    expect(issues).toEqual([3, 2, 1]);
  },
  SLOW,
);

test(
  "what a person says on an epic is in its children's prompts, and a scripted breakdown is played",
  async () => {
    await rehearse({
      board: [{ kind: 'epic', title: 'Measure', status: 'po:design-review' }],
      iterations: [
        { hat: 'arch_planner', outcome: 'done', report: '# chore: As planned\nSo.' },
        { hat: 'lead_plan_reviewer', outcome: 'approved' },
        { hat: 'arch_breakdown', outcome: 'done', report: '# chore: As scripted\nSo.' },
        builds(2, [], { prompt_contains: ['As scripted', 'Call it span, not length.'] }),
      ],
      human: ['Call it span, not length.', 'Approved', 'Approved'].map((say) => ({
        issue: 1,
        say,
      })),
      expect: { issues: { 1: { status: 'po:accept' } } },
    });
  },
  SLOW,
);

describe("a blocked issue starts with its blocker's code", () => {
  const plan = (report) => [
    { hat: 'arch_planner', outcome: 'done', report },
    { hat: 'lead_plan_reviewer', outcome: 'approved' },
  ];
  const epic = { kind: 'epic', title: 'An epic', status: 'po:design-review' };
  const passGates = [1, 1].map((issue) => ({ issue, say: 'Approved' }));

  test(
    'in an epic whose branch is older than the blocker',
    async () => {
      const ownDiff = 'test "$(git diff --name-only origin/base...)" = ""';
      await rehearse({
        board: [epic, chore('Blocker')],
        iterations: [
          ...plan('# chore 1: Early\nSo.\n\n# chore 2: Late\nDepends on: chore 1, issue #2\n\nSo.'),
          builds(2),
          builds(3),
          { ...builds(4, [2, 3]), run: `(cd code/app && ${ownDiff})\n${builds(4, [2, 3]).run}` },
        ],
        human: [...passGates, approve(2), approve(1)],
        expect: { code: { '2.txt': '2', '3.txt': '3', '4.txt': '4' } },
      });
    },
    SLOW,
  );

  test(
    "outside the blocker's epic, once that is accepted",
    async () => {
      await rehearse({
        board: [
          { ...epic, status: 'po:plan-review' },
          chore('Child', { parent: 1 }),
          chore('Outsider', { body: 'Depends on: #2' }),
        ],
        iterations: [
          { hat: 'arch_breakdown', outcome: 'done', report: '# chore: Sibling\nSo.' },
          builds(2),
          builds(4),
          builds(3, [2, 4]),
        ],
        human: [{ issue: 1, say: 'Approved' }, approve(1), approve(3)],
        expect: { code: { '3.txt': '3' } },
      });
    },
    SLOW,
  );

  test(
    'on a branch that it had before, where the hat settles a conflict',
    async () => {
      const box = new Sandbox();
      const clash = (issue) => ({ run: `echo ${issue} >code/app/same.txt` });
      const settle =
        'git merge origin/blocker-2 || true; echo both >same.txt; git commit -qam Settle';
      const scenario = teamScenarioSchema.parse({
        name: 'Test',
        profile: 'compact',
        project: { files: { 'start.txt': 'x' } },
        board: [chore('Clean'), chore('Blocker'), chore('Clashing')],
        iterations: [
          builds(1),
          builds(2, [], clash(2)),
          builds(3, [], clash(3)),
          builds(1, [1, 'same'], { prompt_lacks: 'origin/blocker' }),
          builds(3, [], { run: `cd code/app; ${settle}`, prompt_contains: '`origin/blocker-2`' }),
        ],
        human: [
          approve(2),
          ...[1, 3].map((issue) => ({ issue, say: 'Build on #2' })),
          approve(1),
          approve(3),
        ],
        expect: { code: { '1.txt': '1', 'same.txt': 'both' } },
      });
      const stage = await setStage(box.context(), scenario, { dir: box.path('stage'), file: '' });
      const { ctx, team } = stage;
      const board = openBoard(ctx, await HomeClone.open(ctx, team), team.config, 'operator');
      // A scenario's human cannot edit an issue, so this one does it in place of a comment.
      const humanBoard = {
        create: (issue) => board.create(issue),
        issue: (number) => board.issue(number),
        comment: async (number, text) => {
          if (text === 'Approved') return board.comment(number, text);
          await board.amend(number, { dependsOn: [2], status: 'dev:implement' });
        },
      };
      expect((await play(stage, scenario, { signal, humanBoard })).mismatches).toEqual([]);
    },
    SLOW,
  );
});
