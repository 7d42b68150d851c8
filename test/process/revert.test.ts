import { describe, expect, test } from '@jest/globals';
import { historyOf } from '../../src/history/history.js';
import { isMerge, revertedIssues } from '../../src/history/reverts.js';
import { formatBody, readBody } from '../../src/hosts/board/bodies.js';
import { draftRevert } from '../../src/operator/revert.js';
import { nextFor } from '../../src/process/plan.js';
import { revertOrder } from '../../src/process/revert.js';
import { bot, compact, lastComment, stranger, Table } from './table.js';

/** What `board revert` would file. */
function draft(table, number) {
  const board = {
    issue: async (wanted) => table.issues[wanted - 1],
    scan: async () => table.view.snapshot,
    closedSince: async () => table.issues.filter(({ state }) => state === 'closed'),
  };
  const config = { approvers: [], projects: { app: { url: 'app.git' } } };
  return draftRevert({ board, process: compact, config }, number, '');
}

async function revert(table, { number }) {
  const { issue, reverts } = await draft(table, number);
  // A host puts a line before a child's text.
  const onHost = formatBody({ ...issue, body: `${revertOrder(reverts)}\n${issue.body}` });
  return table.file({ ...issue, body: readBody(onHost, true).text });
}

/** Who has undone each merge, by issue. */
const undone = ({ issues }) =>
  Object.fromEntries([...revertedIssues(issues)].map(([n, all]) => [n, all.map(({ by }) => by)]));

describe('an issue counts as reverted', () => {
  test('from the merge of its revert, until that is reverted', async () => {
    const table = new Table();
    const story = table.at('story', 'done');
    const first = await revert(table, story);
    expect([table.jobs(), first.status, undone(table)]).toEqual([[], 'po:accept', {}]);
    await expect(draft(table, 1)).rejects.toThrow('#2 is already there to revert #1');
    table.reply(first, 'Approved');
    expect(undone(table)).toEqual({ 1: [2] });
    await expect(draft(table, 1)).rejects.toThrow("run 'botminter board revert 2'");
    table.advance(await revert(table, first), 'done');
    expect(undone(table)).toEqual({ 2: [3] });
    table.advance(await revert(table, story), 'done');
    expect(undone(table)).toEqual({ 1: [4], 2: [3] });
  });

  test('for the merges that it had by then', async () => {
    const table = new Table();
    const story = table.at('story', 'done');
    const again = () => {
      table.say(story, 'It still happens');
      table.edit(story, { state: 'open' });
      table.advance(story, 'done');
    };
    again();
    table.advance(await revert(table, story), 'done');
    again();
    expect(undone(table)).toEqual({ 1: [2, 2] });
    const last = historyOf(story).findLast(isMerge);
    expect((await draft(table, 1)).reverts).toEqual({ issue: 1, steps: [last.n] });
  });

  test('with its epic, or alone from wherever its code is by now', async () => {
    const table = new Table();
    const epic = table.at('epic', 'po:accept');
    const [first, second] = table.childrenOf(epic);
    const inside = await revert(table, first);
    table.advance(epic, 'po:accept');
    expect([inside.parent, table.merges.at(-1)[1], undone(table)]).toEqual([
      1,
      'parent',
      { 2: [4] },
    ]);
    table.advance(epic, 'done');
    expect((await draft(table, second.number)).issue.parent).toBeUndefined();
    table.advance(await revert(table, epic), 'done');
    expect(undone(table)).toMatchObject({ 1: [5], 2: [5], 3: [5] });
    await expect(draft(table, second.number)).rejects.toThrow('already reverted, by #5');
  });
});

test('what has brought no code cannot be reverted', async () => {
  const table = new Table();
  const dropped = table.at('epic', 'po:accept');
  dropped.state = 'closed';
  await expect(draft(table, 2)).rejects.toThrow('an epic that was closed unmerged');
  table.mergeResult = () => ({ kind: 'nothing' });
  table.onForge = () => ({ code: undefined });
  await expect(draft(table, table.at('docs', 'done').number)).rejects.toThrow('merged no code');
  await expect(draft(table, table.at('docs', 'cw:review').number)).rejects.toThrow('board close');
});

test.each([
  ['a stranger, once let in', { author: stranger, chosenBy: [{ name: 'op', canWrite: true }] }],
  ['a hat, in an issue that it files', { note: {} }],
  ['a text that a writer quotes', { lead: 'A customer wrote:\n\n' }],
])('the order means nothing from %s', (_, { lead = '', ...fields }) => {
  const table = new Table();
  const steps = [historyOf(table.at('story', 'done')).findLast(isMerge).n];
  const body = `${lead}${revertOrder({ issue: 1, steps })}\nReverts #1`;
  const forged = table.file({ kind: 'chore', title: 'Revert #1', body, ...fields });
  expect(table.job(forged).hat).toBe('dev_implementer');
  table.advance(forged, 'done');
  expect(undone(table)).toEqual({});
});

test("the Manage form's issue has the order in its note", async () => {
  const table = new Table();
  const { issue, reverts } = await draft(table, table.at('story', 'done').number);
  const filed = table.file({ ...issue, author: bot, note: { reverts } });
  expect([table.jobs(), filed.status]).toEqual([[], 'po:accept']);
});

test('a conflict goes to a hat and still counts; a refused push is tried again on Retry', async () => {
  const table = new Table();
  const issue = await revert(table, table.at('story', 'done'));
  issue.status = 'dev:implement';
  const end = (result) => table.apply(nextFor(table.view, issue).revert.after(result));
  end({ kind: 'failed', reason: 'The server refused the push' });
  expect([issue.status, lastComment(issue)]).toEqual(['error', expect.stringContaining('refused')]);
  table.say(issue, 'Retry');
  table.apply(nextFor(table.view, issue));
  end({ kind: 'conflict', files: ['a.go'], changes: [{ before: 'aaa', after: 'bbb' }] });
  expect(table.briefing(issue)[0].text).toMatch(/`a\.go`[^]*git diff --binary bbb aaa/);
  table.advance(issue, 'done');
  expect(undone(table)).toEqual({ 1: [2] });
});
