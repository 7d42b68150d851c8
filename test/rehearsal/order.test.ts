import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { rehearseTeam } from '../../src/rehearsal/team/rehearse-team.js';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

const SLOW = 400_000;
const { signal } = new AbortController();

async function rehearse(scenario) {
  const box = new Sandbox();
  const defaults = { name: 'Test', profile: 'compact', project: { files: { 'start.txt': 'x' } } };
  const text = typeof scenario === 'string' ? scenario : stringify({ ...defaults, ...scenario });
  const request = { text, file: 'test.yml', dir: box.path('stage'), signal };
  const { hats, mismatches } = await rehearseTeam(box.context(), request);
  expect(mismatches).toEqual([]);
  const issues = hats.map((_, call) =>
    Number(/Work on issue #(\d+)/.exec(box.read(`stage/agent/calls/${call + 1}.prompt`))[1]),
  );
  return { box, hats, issues };
}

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
  'the shipped epic of dependent stories takes four calls a story, and none to file them',
  async () => {
    const text = readFileSync(join(ROOT, 'skeletons/scenarios/ordered-epic.yml'), 'utf8');
    const { issues } = await rehearse(text);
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
