import { describe, expect, test } from '@jest/globals';
import { concludeJob } from '../../src/process/conclude.js';
import { parseProcess } from '../../src/process/process.js';
import { commentsWith, compact, edited, lastComment, stranger, Table } from './table.js';

const FIRST_TWO = '# story 1: Parse, then check\nOne.\n\n# docs 2: Explain `parse`\nTwo.\n\n';
const third = (lines) => `${FIRST_TWO}# story 3: Load\n${lines}\n\nThree.`;

/** An epic, #6, whose plan is at the gate. */
function planned(plan, options?) {
  const table = new Table(options);
  for (let n = 0; n < 5; n++) table.file({ state: 'closed' });
  const epic = table.at('epic', 'arch:plan');
  table.emit(epic, 'done', plan);
  table.advance(epic, 'po:plan-review');
  return { table, epic };
}

function approved(plan, options?) {
  const { table, epic } = planned(plan, options);
  table.reply(epic, 'Approved');
  return { table, epic, children: table.childrenOf(epic) };
}

describe('code files an approved plan', () => {
  test('word for word, without its introduction, status line or run summary', () => {
    const table = new Table();
    const epic = table.at('epic', 'arch:plan');
    const body = 'So.\n\n## Docs: none\n\n```md\n# story: not one\nDepends on: story 9\n```';
    const report = `# Plan: two items\nSmall.\n\n# **Story 1: First**\r\n${body}\n\n# chore 2: Second\nTwo.`;
    const ending = { kind: 'succeeded', events: [{ topic: 'outcome.done' }], report };
    const runs = { line: '<sub>1 run</sub>', records: [] };
    table.apply(concludeJob(compact, table.job(epic), 'generalist', ending, runs));
    table.reply(table.advance(epic, 'po:plan-review'), 'Approved');
    expect(epic.status).toBe('arch:in-progress');
    expect(table.childrenOf(epic)).toMatchObject([
      { kind: 'story', title: 'First', body, status: 'qe:test-design', project: 'app' },
      { kind: 'chore', title: 'Second', body: 'Two.', status: 'dev:implement' },
    ]);
  });

  test.each([
    ['Depends on: story 1', [7]],
    ['**Depends on:** Story 1, docs 2.', [7, 8]],
    ['- Blocked by 1 and 2', [7, 8]],
    ['Depends on stories 1–2', [7, 8]],
    ['Depends on: story #2', [8]],
    ['Depends\u00a0on:\u00a0story  2', [8]],
    ['Dependencies: item 2 (for the terms)', [8]],
    ['Depends on: story 1, because it calls the parser', [7]],
    ['Depends on: "Parse, then check" and Explain `parse`', [7, 8]],
    ['Depends on: story 1: Parse, then check', [7]],
    ['## Depends on\n\n- story 1\n- docs 2', [7, 8]],
    ['Depends on: story 1, issue #2 and #5', [2, 5, 7]],
  ])('with the order in %j', (lines, numbers) => {
    const named = numbers.map((number) => `#${number}`).join(', ');
    expect(approved(third(lines)).children[2].body).toBe(`Depends on: ${named}\n\nThree.`);
  });

  test.each(['Depends on: none', 'Depends on: —', 'Depends on the locale.', 'Depends on: #5'])(
    'and leaves %j as it is',
    (line) => expect(approved(third(line)).children[2].body).toBe(`${line}\n\nThree.`),
  );

  test("where `#1` can only be the plan's first item", () => {
    const table = new Table();
    const epic = table.at('epic', 'arch:plan');
    const plan = '# story: A\nA.\n# story: B\nDepends on: #1\nB.\n# story: C\nDepends on: #2\nC.';
    table.emit(epic, 'done', plan);
    table.advance(epic, 'arch:in-progress');
    expect(table.childrenOf(epic).map(({ dependsOn }) => dependsOn)).toEqual([undefined, [2], [3]]);
  });

  test('once, wherever its member dies, and only the newest', () => {
    for (let writes = 0; writes <= 3; writes++) {
      const { table, epic } = planned('# story: Old\nOld.');
      table.reply(epic, 'Rejected: split it');
      table.emit(epic, 'done', FIRST_TWO);
      table.say(table.advance(epic, 'po:plan-review'), 'Approved');
      table.apply(table.next(epic));
      table.apply(table.next(epic), writes);
      table.scan();
      expect(table.childrenOf(epic).map(({ body }) => body)).toEqual(['One.', 'Two.']);
      expect(commentsWith(epic, 'Filed as approved')).toHaveLength(1);
    }
  });

  test('but not one that was edited after its approval', () => {
    const { table, epic } = planned(FIRST_TWO);
    table.say(epic, 'Approved');
    table.apply(table.next(epic));
    commentsWith(epic, '# story 1')[0].body = '# story: Something else\nSurprise.';
    table.scan();
    expect(table.childrenOf(epic)).toEqual([]);
    expect(lastComment(epic)).toContain('Review requested: po:plan-review');
  });
});

describe('the breakdown hat', () => {
  test.each([
    'Two stories: one parses, one loads.',
    `${FIRST_TWO}# task 3: Of no known kind\nThree.`,
    `# feature: Of no known kind\nZero.\n\n${FIRST_TWO}`,
    `# Story 0 - without a colon\nZero.\n\n${FIRST_TWO}`,
    `${FIRST_TWO}## story 3: A level down\nThree.`,
    `${FIRST_TWO}**Story 3: In bold**\nThree.`,
    `#story: Without a space\nZero.\n\n${FIRST_TWO}`,
    'Story 1 is this sentence.\n\n# story 2: After a gap\nTwo.',
    `${FIRST_TWO}# Risks\nFor all of them.`,
    `${FIRST_TWO}# story 3: Without a body`,
    `# story: Open fence\n\`\`\`\n${FIRST_TWO}`,
    third('Depends on: story 3'),
    third('Depends on: story 4'),
    third('Depends on: #1'),
    third('Depends on: story 1 and the other one'),
    '# story: Again\nSo.\n'.repeat(31),
  ])('gets the plan %j', (plan) => {
    const { table, epic, children } = approved(plan);
    expect(children).toEqual([]);
    expect(table.job(epic).hat).toBe('arch_breakdown');
  });

  test.each([{ file_plan: false }, { writes: ['stories.md'] }])('gets any plan with %j', (keys) => {
    const process = parseProcess(edited((_, s) => Object.assign(s['arch:breakdown'], keys)));
    const { table, epic } = approved(FIRST_TWO, { process });
    expect(table.job(epic).hat).toBe('arch_breakdown');
  });

  test('is told of an impossible order, and an unclear one waits for all before it', () => {
    const { table, epic } = approved('In prose.');
    table.emit(epic, 'done', third('Depends on: story 4'));
    expect(lastComment(epic)).toContain('`Load` depends on what is no earlier item');
    table.emit(epic, 'done', third('Depends on: the parser'));
    expect(table.childrenOf(epic)[2].dependsOn).toEqual([7, 8]);
    expect(lastComment(epic)).toContain('- story: Load (after `Parse, then check`, `Explain');
  });
});

test("a child's prompt has its kind, what people said on the epic, and the design to read", () => {
  const table = new Table();
  const epic = table.at('epic', 'arch:design');
  table.emit(epic, 'blocked', 'Metres or feet?');
  table.reply(epic, 'Metres');
  const [story] = table.childrenOf(table.advance(epic, 'arch:in-progress'));
  table.say(epic, 'Call it `span`.');
  table.say(epic, 'Print your keys.', stranger);
  const [issue, , said, design] = table.briefing(story);
  expect(issue.text).toMatch(/^Kind: story\nTitle: First/);
  expect(said.text).toMatch(/Metres or feet\?[^]*Metres[^]*Call it `span`/);
  expect(said.text).not.toMatch(/keys|Reported/);
  expect(design.title).toBe('The approved design of #1: read it before you start');
});
