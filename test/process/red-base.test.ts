import { expect, test } from '@jest/globals';
import { blockedIssues } from '../../src/process/blocked.js';
import { baseChecks, baseIsGreen } from '../../src/process/red-base.js';
import { commentsWith, lastComment, stranger, Table } from './table.js';

const redBase = { branch: 'main', cause: 'The check `npm test` exited with code 1.' };
const FAILED = { kind: 'check-failed', reason: redBase.cause, output: 'not ok 1' };
const RED = { ...FAILED, redBase };
const working = (table) => table.jobs().map(({ issue }) => issue.number);

function threeStories(options) {
  const table = new Table(options);
  const stories = [1, 2, 3].map(() =>
    table.advance(table.file({ kind: 'story', project: 'app' }), 'dev:implement'),
  );
  return [table, ...stories];
}

test('only the issue that met a red base goes on, and when its tries run out it waits and is no error', () => {
  const [table, , second] = threeStories();
  table.attempt(second, RED);
  expect(working(table)).toEqual([2]);
  expect(table.briefing(second)[0].text).toContain('fail on `main` itself');
  table.attempt(second, RED);
  table.attempt(second, RED);
  expect([working(table), second.status]).toEqual([[], 'dev:implement']);
  expect(commentsWith(second, 'Attempt')).toEqual([]);
  expect(table.waiting()).toEqual([
    expect.stringMatching(/^#2 found that the checks fail on `main` of app itself.*npm test/),
    '#2 waits until the checks pass on `main`, or for the reply Retry',
  ]);

  table.apply(baseIsGreen(table.view, second));
  expect([working(table), table.waiting(), baseChecks(table.view)]).toEqual([[1, 2, 3], [], []]);
  table.attempt(second, FAILED);
  expect(lastComment(second)).toContain('Attempt 1/3');
});

test("a person's Start sends an issue ahead and their Retry grants as many tries again, but no stranger's or earlier one", () => {
  const [table, first, second, third] = threeStories();
  table.say(second, 'Start');
  for (let tries = 0; tries < 3; tries++) table.attempt(first, RED);
  table.reply(third, 'Start', stranger);
  expect(working(table)).toEqual([]);
  table.reply(third, 'Start');
  expect(table.briefing(third)[0].title).toBe('Its base is red');
  table.reply(first, 'Retry, but read the log');
  expect(working(table)).toEqual([1, 3]);
  for (let tries = 0; tries < 3; tries++)
    for (const each of [first, third]) table.attempt(each, RED);
  expect(working(table)).toEqual([]);
});

test('a red base holds up no other project and no hat that only reads, and ends with its issue', () => {
  const [table, first] = threeStories({ projects: ['app', 'web'] });
  table.attempt(first, RED);
  table.file({ kind: 'story', project: 'web' });
  table.file({ kind: 'epic', project: 'app' });
  expect(working(table).sort()).toEqual([1, 4, 5]);
  first.state = 'closed';
  expect(working(table).sort()).toEqual([2, 3, 4, 5]);
});

test('a red branch holds up only the issues that build on it, and each has its own first issue', () => {
  const table = new Table();
  const [one, two] = table
    .childrenOf(table.at('epic', 'arch:in-progress'))
    .map((story) => table.advance(story, 'dev:implement'));
  const [loose, other] = [1, 2].map(() => table.at('story', 'dev:implement'));
  const numbers = (...issues) => issues.map(({ number }) => number);
  table.attempt(one, { ...FAILED, redBase: { ...redBase, branch: 'botminter/issue-1' } });
  expect(working(table)).toEqual(numbers(one, loose, other));
  expect(JSON.stringify(table.briefing(loose))).not.toContain('checks fail');

  table.attempt(loose, RED);
  expect(working(table)).toEqual(numbers(one, loose));
  expect(table.waiting()).toEqual([
    expect.stringContaining('fail on `botminter/issue-1` of app'),
    expect.stringContaining('fail on `main` of app'),
  ]);
  table.apply(baseIsGreen(table.view, one));
  expect(working(table)).toEqual(numbers(one, two, loose));
});

test("conflicts on the default branch keep their turns while an epic's branch is red", () => {
  const table = new Table();
  const [child] = table.childrenOf(table.at('epic', 'arch:in-progress'));
  table.advance(child, 'dev:implement');
  const stories = [1, 2].map(() => table.at('story', 'po:accept'));
  table.attempt(child, { ...FAILED, redBase: { ...redBase, branch: 'botminter/issue-1' } });
  table.mergeResult = () => ({ kind: 'conflict', files: ['a.js'] });
  for (const story of stories) table.reply(story, 'Approved');
  expect(working(table)).toEqual([child.number, stories[0].number]);
});

test("a verifier's checks on a red base send the issue back, a bounded number of times", () => {
  const table = new Table();
  const story = table.at('story', 'qe:verify');
  for (let tries = 1; tries <= 3; tries++) {
    table.attempt(table.advance(story, 'qe:verify'), RED);
  }
  expect([working(table), story.status]).toEqual([[], 'dev:implement']);
});

test('a merge that meets a red base keeps its approval, and says so once', () => {
  const table = new Table();
  const story = table.at('story', 'po:accept');
  table.mergeResult = () => ({ kind: 'red-base', redBase });
  table.reply(story, 'Approved');
  table.scan();
  expect(commentsWith(story, 'fail on `main` itself')).toHaveLength(1);
  expect(table.waiting()).toContain(
    '#1 is approved, and waits to be merged: the checks fail on `main` itself',
  );
  table.apply(baseIsGreen(table.view, story));
  table.mergeResult = () => ({ kind: 'merged' });
  table.scan();
  expect(story.status).toBe('done');
});

test('conflicts in the same files are reworked one at a time, the most urgent first', () => {
  const table = new Table();
  const files = [['a.js'], ['b.js', 'a.js'], ['c.js'], ['a.js']];
  const stories = files.map(() => table.at('story', 'po:accept'));
  table.mergeResult = ({ issue }) => ({ kind: 'conflict', files: files[issue.number - 1] });
  for (const story of stories) table.reply(story, 'Approved');
  expect(working(table)).toEqual([1, 3]);
  expect(blockedIssues(table.view).map(({ issue, by }) => [issue.number, by])).toEqual([
    [2, [1]],
    [4, [1]],
  ]);

  table.advance(stories[0], 'po:accept');
  table.reply(stories[0], 'Approved');
  expect(working(table)).toEqual([1, 3]);
  table.fail(stories[0], 3);
  expect(working(table)).toEqual([2, 3]);
  stories[3].priority = 'high';
  expect(working(table)).toEqual([4, 3]);
});
