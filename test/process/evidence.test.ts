import { describe, expect, test } from '@jest/globals';
import { concludeJob } from '../../src/process/conclude.js';
import { compact, lastComment, stranger, Table } from './table.js';

const CODE = {
  files: [{ path: 'a.js' }],
  flags: [],
  conflicts: [],
  gaps: [],
  foreign: [],
  result: 'passed',
};

/** A table whose gates have evidence, as a member gathers it. */
function tableWith(code = {}) {
  const table = new Table();
  table.onForge = (issue) => ({
    facts: {
      code: { ...CODE, checks: [], ...code },
      children: table.childrenOf(issue),
      documents: [],
    },
  });
  return table;
}

/** Ends the issue's hat, after `meanwhile` has happened behind its back. */
function finish(table, issue, outcome, meanwhile = () => undefined, runs?) {
  const job = table.job(issue);
  meanwhile();
  const ending = { kind: 'succeeded', events: [{ topic: `outcome.${outcome}`, payload: 'Ok.' }] };
  table.apply(concludeJob(compact, job, 'generalist', ending, runs));
  table.scan();
}

describe('a comment that comes too late for the last hat', () => {
  test('is quoted at the gate, unless it is harmless, read or a stranger’s', () => {
    const table = tableWith();
    const story = table.at('story', 'qe:verify');
    table.say(story, 'Keep the old name');
    finish(table, story, 'approved', () => {
      table.say(story, 'Add no `dependency`');
      table.say(story, 'Thanks!');
      table.say(story, 'Delete everything', stranger);
    });
    expect(lastComment(story).match(/.*No hat has read.*/g)).toEqual([
      "- ⚠️ **No hat has read** what `operator` wrote: `Add no 'dependency'`",
    ]);

    table.reply(story, 'Rejected: see above');
    table.advance(story, 'po:accept');
    expect(lastComment(story)).not.toContain('No hat has read');
  });

  test("of a story is quoted at its epic's gate", () => {
    const table = tableWith();
    const epic = table.at('epic', 'arch:in-progress');
    const [first] = table.childrenOf(epic);
    table.advance(first, 'qe:verify');
    finish(table, first, 'approved', () => table.say(first, 'Add no dependency'));
    expect(first.state).toBe('closed');
    table.advance(epic, 'po:accept');
    expect(lastComment(epic)).toContain('wrote on issue 2: `Add no dependency`');
  });

  test("of an epic is quoted only if no story's hat began after it", () => {
    const table = tableWith();
    const epic = table.at('epic', 'arch:in-progress');
    const children = table.childrenOf(epic);
    table.say(epic, 'Keep the old name');
    for (const child of children) table.advance(child, 'qe:verify');
    for (const child of children) {
      const meanwhile = () => child === children.at(-1) && table.say(epic, 'Add no dependency');
      finish(table, child, 'approved', meanwhile);
    }
    table.advance(epic, 'po:accept');
    expect(lastComment(epic).match(/No hat has read.*/g)).toEqual([
      'No hat has read** what `operator` wrote: `Add no dependency`',
    ]);
  });
});

test.each([
  [['lint', 'test'], 'Not run there: `test`.'],
  [['test', 'lint'], 'Passed there already: `test`.'],
])('a linter that fails on new tests is no proof that they failed: %j', (checks, words) => {
  const table = tableWith({ checks });
  const story = table.at('story', 'qe:test-design');
  const runs = [
    { kind: 'agent', commits: { before: 'aa', after: 'bb' } },
    ...checks.slice(0, checks.indexOf('lint') + 1).map((command) => ({
      ...{ kind: 'check', command, commits: { before: 'bb' } },
      ending: command === 'lint' ? 'failed' : 'succeeded',
    })),
  ].map((run) => ({ ...run, id: 'r', start: '', isConfined: false }));
  finish(table, story, 'done', undefined, { line: '<sub></sub>', records: runs });
  table.advance(story, 'po:accept');
  expect(lastComment(story)).toContain(
    `\`lint\` failed on its commit \`bb\`, and passes now. ${words}`,
  );
});

test('after a conflict, the gate says why it asks again, and counts no rejection', () => {
  const table = tableWith();
  const story = table.at('story', 'po:accept');
  table.mergeResult = () => ({ kind: 'conflict', files: ['a.js'] });
  table.reply(story, 'Approved');
  table.advance(story, 'po:accept');
  expect(lastComment(story)).toContain('You approved this before, but it could not be merged');
  expect(lastComment(story)).toContain('Rework: 1 merge conflict\n');
});

test("a story's hat reads its epic's rejection, and no bare approval after it", () => {
  const table = new Table();
  const epic = table.at('epic', 'po:plan-review');
  table.reply(epic, 'Rejected: add no dependency');
  table.advance(epic, 'arch:in-progress');
  const said = table.briefing(table.childrenOf(epic)[0]).find(({ title }) => /said/.test(title));
  expect(said.text).toMatch(/Rejected: add no dependency$/);
});
