import { expect, test } from '@jest/globals';
import { parseProcess } from '../../src/process/process.js';
import { edited, lastComment, Table } from './table.js';

function rework(table, issue, reworked) {
  const events = [{ topic: 'outcome.done', payload: '' }];
  table.attempt(issue, { kind: 'succeeded', events, report: 'Mended.', reworked });
  return issue.status;
}

function rejected(kind, edit?) {
  const table = new Table(edit && { process: parseProcess(edited(edit)) });
  const issue = table.at(kind, 'po:accept');
  table.reply(issue, 'Rejected: drop that comment');
  return { table, issue };
}

test.each([
  ['story', 20, 'po:accept'],
  ['story', 0, 'po:accept'],
  ['story', 21, 'dev:code-review'],
  ['story', Infinity, 'dev:code-review'],
  ['story', undefined, 'dev:code-review'],
  ['docs', 1, 'po:accept'],
])('after a rejection, a %s with %s lines reworked goes to %s', (kind, lines, status) => {
  const { table, issue } = rejected(kind);
  expect(rework(table, issue, lines)).toBe(status);
  expect(lastComment(issue).includes('**Not reviewed again:**')).toBe(status === 'po:accept');
  expect(table.merges).toEqual([]);
});

test('a chore has no review to spare, so it is not marked', () => {
  const { table, issue } = rejected('chore');
  expect(rework(table, issue, 1)).toBe('po:accept');
  expect(lastComment(issue)).not.toContain('Not reviewed again');
});

test("a reviewer's rejection and a conflict take the whole route, and the mark goes", () => {
  const { table, issue } = rejected('story');
  rework(table, issue, 1);
  table.mergeResult = () => ({ kind: 'conflict', files: ['a'] });
  table.reply(issue, 'Approved');
  expect(rework(table, issue, 1)).toBe('dev:code-review');
  table.emit(issue, 'rejected');
  expect(rework(table, issue, 1)).toBe('dev:code-review');
  table.advance(issue, 'po:accept');
  expect(lastComment(issue)).not.toContain('Not reviewed again');
});

test.each([
  ['without the key', (_, statuses) => delete statuses['po:accept'].gate.quick_rework_lines],
  ['without checks', (_, statuses) => delete statuses['dev:implement'].checks],
  [
    'with another gate on the way',
    (_, statuses) => {
      statuses['dev:code-review'].outcomes.approved = 'security';
      statuses.security = {
        gate: {},
        outcomes: { approved: 'qe:verify', rejected: 'dev:implement' },
      };
    },
  ],
])('a process %s spares no hat', (_, edit) => {
  const { table, issue } = rejected('story', edit);
  expect(rework(table, issue, 1)).toBe('dev:code-review');
});
