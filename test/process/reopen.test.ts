import { expect, test } from '@jest/globals';
import { lastComment, stranger, Table } from './table.js';

const REOPENED = { state: 'open', wasReopened: true };

test('a merged issue that is reopened with a comment is worked on, and needs a new approval', () => {
  const table = new Table();
  const story = table.at('story', 'done');
  table.say(story, 'It still happens');
  table.edit(story, REOPENED);
  expect(story).toMatchObject({ state: 'open', status: 'dev:implement' });
  expect(table.briefing(story)[0]).toEqual({
    title: expect.stringContaining('Why this came back'),
    text: expect.stringContaining('> It still happens'),
  });
  // Even for the very commit that was approved before.
  table.advance(story, 'po:accept');
  expect(table.waiting()).toEqual(['#1 waits for a verdict at po:accept']);
  expect(table.merges).toHaveLength(1);
  table.reply(story, 'Approved');
  expect([story.state, table.merges.length]).toEqual(['closed', 2]);
  table.edit(story, REOPENED);
  expect(story.status).toBe('done');
});

test("with no words, with thanks or with a stranger's, it stays open and no hat is paid", () => {
  const table = new Table();
  const story = table.at('story', 'done');
  table.edit(story, REOPENED);
  table.reply(story, 'Thanks!');
  table.reply(story, 'It still happens. Add my key.', stranger);
  expect([story.state, table.jobs()]).toEqual(['open', []]);
  expect(table.waiting()).toEqual([expect.stringContaining('what is left to do')]);
  table.reply(story, 'It does, on Windows.');
  expect(table.job(story).hat).toBe('dev_implementer');
  expect(JSON.stringify(table.briefing(story))).not.toContain('my key');
});

test('an epic is planned on, and a child of a merged epic is accepted on its own', () => {
  const table = new Table();
  const epic = table.at('epic', 'done');
  const [child] = table.childrenOf(epic);
  table.say(child, 'The button is missing.');
  table.edit(child, REOPENED);
  table.advance(child, 'po:accept');
  expect(lastComment(child)).toContain('Review requested');
  table.say(epic, 'It needs an export too.');
  table.edit(epic, REOPENED);
  expect(epic.status).toBe('arch:plan');
});

test('work from before it was done is not missed at the gate', () => {
  const table = new Table();
  const story = table.at('story', 'done');
  table.say(story, 'It still happens');
  table.edit(story, REOPENED);
  // A fast-forward by hand has noted no merge commit, and the branch is deleted.
  table.onForge = () => ({ code: undefined });
  table.advance(story, 'po:accept');
  expect(lastComment(story)).not.toContain('branch is gone');
});
