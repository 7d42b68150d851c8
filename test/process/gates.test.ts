import { describe, expect, test } from '@jest/globals';
import { concludeJob } from '../../src/process/conclude.js';
import { bot, commentsWith, lastComment, maintainer, stranger, Table } from './table.js';

const requests = (issue) => commentsWith(issue, 'Review requested');

describe('a gate', () => {
  test('asks once, with one notice, however often it is scanned', () => {
    const table = new Table();
    const epic = table.at('epic', 'po:design-review');
    table.reply(epic, 'I will look after lunch');
    expect(requests(epic)).toHaveLength(1);
    expect(requests(epic)[0].body).toContain('`projects/app/knowledge/designs/epic-1.md`');
    expect(table.notices).toHaveLength(1);
    expect(table.waiting()).toEqual(['#1 waits for a verdict at po:design-review']);
    table.say(epic, 'Approved');
    expect(table.waiting()).toEqual([]);
  });

  test('takes no verdict from a stranger, a bot, a hat, or from before its request', () => {
    const table = new Table();
    const epic = table.at('epic', 'lead:design-review');
    table.say(epic, 'Approved');
    table.emit(epic, 'approved', 'Approved');
    table.reply(epic, 'Approved', stranger);
    table.reply(epic, 'Approved', bot);
    expect(epic.status).toBe('po:design-review');
  });

  test('takes one only from the approvers, if any are named', () => {
    const table = new Table({ approvers: ['@maintainer'] });
    const story = table.at('story', 'po:accept');
    table.reply(story, 'Approved');
    expect(story.status).toBe('po:accept');
    expect(commentsWith(story, '`operator` is not an approver')).toHaveLength(1);
    table.say(story, 'Approved', maintainer);
    table.reply(story, 'Rejected');
    expect(lastComment(story)).toContain('Approved by `Maintainer`. Merged');
  });

  test.each([
    [['Rejected: no', 'Approved', 'Thanks'], 'arch:plan'],
    [['Approved', 'Rejected: no'], 'arch:design'],
    [['Approved', 'Wait, not approved'], 'po:design-review'],
    [['Approved', "Wait, don't merge yet", 'Thanks'], 'po:design-review'],
    [['Approved', 'Wait', 'Approved'], 'arch:plan'],
    [['Rejected: no', 'Approved', 'Wait'], 'po:design-review'],
    [['Rejected: no', 'And rename the flag'], 'arch:design'],
  ])('goes by the newest verdict of %j', (replies, status) => {
    const table = new Table();
    const epic = table.at('epic', 'po:design-review');
    for (const reply of replies) table.say(epic, reply);
    table.scan();
    expect(epic.status).toBe(status);
  });

  test("answers an approver's other talk once for each request, and nobody else's", () => {
    const table = new Table({ approvers: ['maintainer'] });
    const story = table.at('story', 'po:accept');
    const answers = () => commentsWith(story, 'That is no verdict, so nothing has moved. Reply');
    table.reply(story, 'Nice work');
    table.reply(story, 'Approved');
    expect(answers()).toHaveLength(0);
    table.reply(story, '👍', maintainer);
    table.reply(story, 'Please rename the flag.', maintainer);
    expect(answers()).toHaveLength(1);
    table.tips.set(1, 'c1');
    table.scan();
    table.reply(story, 'Yes', maintainer);
    expect([answers().length, table.merges]).toEqual([2, []]);
  });

  test('lets any approver withdraw an approval, and no colleague', () => {
    const table = new Table({ approvers: ['maintainer', 'second'] });
    const story = table.at('story', 'po:accept');
    table.reply(story, 'Looking now', maintainer);
    table.say(story, 'Approved', maintainer);
    table.reply(story, "Wait, don't merge yet", { ...maintainer, name: 'second' });
    expect([lastComment(story), table.merges]).toEqual([expect.stringContaining('withdraws'), []]);
    table.say(story, 'Approved', maintainer);
    table.reply(story, 'Wait');
    expect(story.state).toBe('closed');
  });

  test('keeps an approval withdrawn when the objection is deleted', () => {
    const table = new Table();
    const story = table.at('story', 'po:accept');
    table.mergeResult = () => ({ kind: 'waiting', reason: 'main is protected' });
    table.reply(story, 'Approved');
    table.reply(story, 'Hold on');
    table.mergeResult = () => ({ kind: 'merged' });
    story.comments.splice(-2, 1);
    table.scan();
    expect(table.waiting()).toEqual(['#1 waits for a verdict at po:accept']);
  });

  test.each([[['Approved']], [['Rejected: no']], [['Approved', 'Thanks']]])(
    'takes nothing from %j if someone else has edited the last, and says so',
    (replies) => {
      const table = new Table();
      const story = table.at('story', 'po:accept');
      for (const reply of replies) table.say(story, reply);
      story.comments.at(-1).isEditedByOther = true;
      table.scan();
      expect(story.status).toBe('po:accept');
      expect(commentsWith(story, 'other than its author has edited')).toHaveLength(1);
    },
  );

  test('answers each unclear reply once', () => {
    const table = new Table();
    const epic = table.at('epic', 'po:design-review');
    table.reply(epic, 'Approved if it is fast');
    table.reply(epic, 'Hm');
    expect(commentsWith(epic, 'not a plain verdict')).toHaveLength(1);
    table.reply(epic, 'LGTM?');
    expect(commentsWith(epic, 'not a plain verdict')).toHaveLength(2);
    table.reply(epic, 'LGTM');
    expect(epic.status).toBe('arch:plan');
  });

  test.each([
    ['design', 'po:design-review', (table) => table.documents.set(1, 'second draft')],
    ['plan', 'po:plan-review', (_, epic) => (epic.comments.at(-3).body += ' And more.')],
    ['code', 'po:accept', (table) => table.tips.set(1, 'c1')],
    ['issue', 'po:accept', (_, epic) => (epic.body = 'Something else.')],
  ])('asks again when the %s changes, and the verdict lapses', (_, gate, change) => {
    const table = new Table();
    const epic = table.at('epic', gate);
    change(table, epic);
    table.reply(epic, 'Approved');
    expect(epic.status).toBe(gate);
    expect(lastComment(epic)).toContain('no longer counts');
    table.reply(epic, 'Approved');
    expect(epic.status).not.toBe(gate);
  });

  test.each([0, 1, 2, 3])('completes its step once after a crash at write %i', (writes) => {
    const table = new Table();
    const story = table.at('story', 'po:accept');
    table.say(story, 'Approved');
    table.apply(table.next(story), writes);
    table.scan();
    expect(story).toMatchObject({ status: 'done', state: 'closed' });
    expect(commentsWith(story, 'Status: po:accept → done')).toHaveLength(1);
  });
});

describe('the merge', () => {
  test('waits for a pull request, says so once, and ends when that is merged', () => {
    const table = new Table();
    const story = table.at('story', 'po:accept');
    table.mergeResult = () => ({ kind: 'waiting', reason: 'main is protected', url: 'pull/4' });
    table.reply(story, 'Approved');
    expect(commentsWith(story, 'main is protected. pull/4')).toHaveLength(1);
    expect(table.waiting()).toEqual(['#1 is approved, and waits to be merged: main is protected']);
    table.mergeResult = () => ({ kind: 'merged' });
    table.scan();
    expect(story.state).toBe('closed');
  });

  test('after a conflict, an epic goes to the developer and needs acceptance again', () => {
    const table = new Table();
    const epic = table.at('epic', 'po:accept');
    table.mergeResult = () => ({ kind: 'conflict', files: ['a.js'] });
    table.reply(epic, 'Approved');
    expect(table.job(epic).hat).toBe('dev_implementer');
    table.mergeResult = () => ({ kind: 'merged' });
    table.advance(epic, 'po:accept');
    expect(table.merges.filter(([, into]) => into === 'default')).toEqual([]);
  });

  test('does not happen when the person moves the issue back after approving', () => {
    const table = new Table();
    const story = table.at('story', 'po:accept');
    table.say(story, 'Approved');
    table.edit(story, { status: 'dev:implement' });
    expect([story.status, table.merges]).toEqual(['dev:implement', []]);
  });
});

describe('no way round', () => {
  test.each([
    ['epic', 'arch:design', ['arch:plan']],
    ['epic', 'arch:design', ['po:plan-review']],
    ['epic', 'arch:design', ['dev:implement']],
    ['epic', 'po:design-review', ['arch:plan']],
    ['epic', 'arch:plan', ['arch:breakdown']],
    ['epic', 'arch:plan', ['arch:design', 'arch:plan']],
    ['epic', 'po:design-review', ['po:backlog', 'arch:plan']],
    ['epic', 'po:plan-review', ['error', 'arch:in-progress']],
    ['story', 'po:accept', ['done']],
    ['docs', 'cw:write', ['done']],
  ])('a(n) %s at %s that is moved to %j is put back', (kind, status, moves) => {
    const table = new Table();
    const issue = table.at(kind, status);
    for (const move of moves) table.edit(issue, { status: move });
    expect(issue.status).toBe(moves.at(-2) ?? status);
    expect(commentsWith(issue, 'has not passed')).toHaveLength(1);
    expect(table.merges).toEqual([]);
  });

  test('a move that skips no gate stands', () => {
    const table = new Table();
    const epic = table.at('epic', 'arch:plan');
    table.edit(epic, { status: 'po:plan-review' });
    expect(lastComment(epic)).toContain('Review requested: po:plan-review');
  });

  test.each([
    ['epic', 'arch:breakdown', 'po:design-review'],
    ['story', 'done', 'po:accept'],
    ['story', 'finish', 'po:accept'],
    ['epic', 'po:plan-review', 'po:plan-review'],
  ])('a(n) %s first seen at %s gets its request at %s', (kind, status, gate) => {
    const table = new Table();
    const issue = table.file({ kind, status });
    table.scan();
    expect(lastComment(issue)).toContain(`Review requested: ${gate}`);
  });

  test('the request says if the team has made nothing to review', () => {
    const table = new Table();
    const epic = table.file({ kind: 'epic', status: 'arch:plan' });
    table.scan();
    expect(lastComment(epic)).toContain('has not worked on this at arch:design');
  });

  test('only in a file does the request say how to add a comment', () => {
    const table = new Table();
    const issues = [undefined, 'https://example.com/2'].map((url) =>
      table.advance(table.file({ kind: 'docs', url }), 'po:accept'),
    );
    expect(issues.map((issue) => lastComment(issue).includes('board approve'))).toEqual([
      true,
      false,
    ]);
  });

  test("a story that a person adds to an epic waits for the epic's gates, and joins its branch", () => {
    const table = new Table();
    const epic = table.at('epic', 'po:plan-review');
    const story = table.file({ kind: 'story', parent: epic.number });
    expect(table.jobs()).toEqual([]);
    table.advance(epic, 'arch:in-progress');
    table.advance(story, 'done');
    expect(table.merges).toEqual([[story.number, 'parent', undefined]]);
  });

  test.each([
    ['story', 'story'],
    ['epic', 'epic'],
  ])('a parent of kind %s covers no %s, which needs its own acceptance', (parentKind, kind) => {
    const table = new Table();
    const child = table.file({ kind, parent: table.file({ kind: parentKind }).number });
    expect(table.job(child).parent).toBeUndefined();
    table.advance(child, 'done');
    expect(table.merges.at(-1)).toEqual([child.number, 'default', 'c0']);
  });

  test("an epic's story cannot be moved to done, nor carry the epic's code past its gate", () => {
    const table = new Table();
    const [story] = table.childrenOf(table.at('epic', 'arch:in-progress'));
    table.edit(story, { status: 'done' });
    expect(story.status).toBe('qe:test-design');
    table.edit(story, { status: 'po:accept' });
    table.reply(story, 'Approved');
    expect(table.merges).toEqual([]);
    expect(table.waiting()).toEqual(['#2 builds on #1, so it can only be accepted with that']);
  });
});

test('an issue that has come to a gate waits for nobody until the team has asked', () => {
  const table = new Table();
  const epic = table.at('epic', 'lead:design-review');
  const ending = { kind: 'succeeded', events: [{ topic: 'outcome.approved', payload: '' }] };
  table.apply(concludeJob(table.facts.process, table.job(epic), 'generalist', ending));
  expect([epic.status, table.waiting()]).toEqual(['po:design-review', []]);
  table.scan();
  expect(table.waiting()).toEqual(['#1 waits for a verdict at po:design-review']);
});
