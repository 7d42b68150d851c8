import { expect, test } from '@jest/globals';
import { historyOf } from '../../src/history/history.js';
import { parseProcess } from '../../src/process/process.js';
import { compact, edited, lastComment, Table } from './table.js';

const renamed = (from, to) => parseProcess(edited(() => undefined).replaceAll(from, to));
const hats = (issue) => historyOf(issue).filter(({ member }) => member).length;

test.each([
  ['story', 'po:accept'],
  ['epic', 'po:accept'],
  ['epic', 'po:plan-review'],
  ['epic', 'arch:plan'],
])('a(n) %s whose status %s is renamed waits, and goes on from the new name', (kind, status) => {
  const table = new Table();
  const issue = table.at(kind, status);
  const before = hats(issue);
  table.facts.process = renamed(new RegExp(`${status}(?!-)`, 'g'), 'new:name');
  table.reply(issue, 'Approved');
  expect([issue.status, table.jobs()]).toEqual([status, []]);
  expect(table.waiting()).toEqual([expect.stringContaining('process.yml no longer has')]);
  table.edit(issue, { status: 'new:name' });
  expect([issue.status, hats(issue)]).toEqual(['new:name', before]);
});

test('a renamed status opens no way past a gate', () => {
  const table = new Table();
  const epic = table.at('epic', 'po:design-review');
  table.facts.process = renamed('po:design-review', 'po:design-ok');
  table.edit(epic, { status: 'arch:plan' });
  expect([epic.status, table.jobs()]).toEqual(['po:design-review', []]);
});

test('a retry of an issue whose status was renamed meanwhile does not start it again', () => {
  const table = new Table();
  const story = table.at('story', 'qe:verify');
  table.fail(story, 3);
  table.facts.process = renamed('qe:verify', 'qe:check');
  table.reply(story, 'Retry');
  expect([story.status, table.jobs()]).toEqual(['qe:verify', []]);
});

test('a gate that becomes an automatic step passes nothing that waits there', () => {
  const table = new Table();
  const story = table.at('story', 'po:accept');
  const automatic = { auto: 'children-closed', outcomes: { done: 'done' } };
  table.facts.process = parseProcess(edited((_, statuses) => (statuses['po:accept'] = automatic)));
  table.scan();
  expect([story.state, lastComment(story)]).toEqual([
    'open',
    expect.stringContaining('no gate any more'),
  ]);
});

test('a gate that no longer merges says so, and an earlier approval closes nothing', () => {
  const table = new Table();
  table.onForge = () => ({ target: { remote: '', branch: 'main', base: 'b', adds: ['c0'] } });
  const story = table.at('story', 'po:accept');
  table.facts.process = parseProcess(
    edited((_, { 'po:accept': accept }) => {
      accept.gate = { reviews: 'dev:implement' };
      delete accept.outcomes.conflict;
    }),
  );
  table.reply(story, 'Approved');
  expect([story.state, lastComment(story)]).toEqual([
    'open',
    expect.stringContaining('An approval now merges nothing'),
  ]);
});

test('an issue without a label keeps its kind when default_kind changes', () => {
  const table = new Table();
  const issue = table.advance(table.file(), 'qe:verify');
  table.facts.process = { ...compact, default_kind: 'epic' };
  expect(table.job(issue)).toMatchObject({ kind: 'story', hat: 'qe_verifier' });
});

test.each([
  ['is removed', { projects: [] }],
  ['gives way to another', { projects: ['other'] }],
  ['loses its URL', { withoutCode: ['app'] }],
])('an approved issue whose project %s waits, and is merged once that is back', (_, change) => {
  const table = new Table();
  const chore = table.at('chore', 'po:accept');
  Object.assign(table.facts, change);
  table.reply(chore, 'Approved');
  expect([chore.state, table.merges]).toEqual(['open', []]);
  expect(table.waiting()).toEqual([expect.stringContaining('`app`')]);
  Object.assign(table.facts, { projects: ['app'], withoutCode: [] });
  table.scan();
  expect(table.merges).toEqual([[1, 'default', 'c0']]);
});

test('a comment that no hat has read is named, whatever is deleted or edited around it', () => {
  const table = new Table();
  const chore = table.file({ kind: 'chore' });
  table.say(chore, 'Buy pills');
  table.say(chore, 'Use port 80');
  const job = table.job(chore);
  table.say(chore, 'Do not touch billing');
  chore.comments[1].body = 'Use port 81';
  chore.comments.shift();
  table.conclude(job);
  expect(lastComment(chore).match(/(?<=No hat has read.* wrote: ).*/g)).toEqual([
    '`Use port 81`',
    '`Do not touch billing`',
  ]);
});

test('the approver is told how many comments did not fit in any prompt', () => {
  const table = new Table();
  const chore = table.file({ kind: 'chore' });
  for (let n = 1; n <= 500; n++) table.say(chore, `Rule ${n}: ${'x'.repeat(480)}`);
  const left = Number(/Left out for length: (\d+)/.exec(JSON.stringify(table.briefing(chore)))[1]);
  table.emit(chore, 'done');
  expect(lastComment(chore)).toContain(`wrote: \`Rule ${left}: `);
  expect(lastComment(chore)).toContain(`No hat has read ${left - 10} more.`);
});

test('a rejected story whose project has lost its URL waits', () => {
  const table = new Table();
  const story = table.at('story', 'po:accept');
  table.reply(story, 'Rejected: rename it');
  table.facts.withoutCode = ['app'];
  expect(table.jobs()).toEqual([]);
  expect(lastComment(story)).toContain('has code, but');
});
