import { expect, test } from '@jest/globals';
import { commentOn, feedbackOf } from '../../src/console/page/feedback.js';
import { parseProcess } from '../../src/process/process.js';
import { edited, lastComment, operator, stranger, Table } from './table.js';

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

/** An epic at its last gate, with a pull request. */
function epicWithPull(edit?) {
  const table = new Table(edit && { process: parseProcess(edited(edit)) });
  const epic = table.file({ kind: 'epic' });
  const pull = { number: 9, url: 'https://example.com/pull/9', state: 'open', replies: [] };
  table.onForge = (issue) => (issue === epic ? { pull } : {});
  const review = (state, inline, author = operator) => {
    const reply = { id: String(pull.replies.length), createdAt: table.tick(), author, body: '' };
    pull.replies.push({ ...reply, review: { state, commit: 'c0', inline } });
    table.scan();
  };
  return { table, epic: table.advance(epic, 'po:accept'), review };
}

const NITS = ['Call it `name`.', 'Capital H, please.'];
const LINE = { sign: '+', after: 3, text: 'echo hello' };
const IN_CONSOLE = { ...commentOn('greet.sh', [LINE], LINE, 'r'), text: NITS[1] };

test.each([
  ['a request for changes', ({ review }) => review('changes-requested', NITS)],
  [
    'a review and then a rejection',
    ({ table, epic, review }) => {
      review('commented', NITS);
      table.reply(epic, 'Rejected: see the pull request');
    },
  ],
  [
    'the console',
    ({ table, epic }) => table.reply(epic, `Rejected: ${feedbackOf('', [IN_CONSOLE], 'r')}`),
  ],
])("comments on an epic's lines, by %s, cost one run and no other gate", (_, reject) => {
  const scene = epicWithPull();
  const { table, epic } = scene;
  reject(scene);
  expect(table.job(epic).hat).toBe('dev_implementer');
  expect(rework(table, epic, 2)).toBe('po:accept');
  expect(lastComment(epic)).toContain('**Not reviewed again:**');
  // Those comments are dealt with.
  table.reply(epic, 'Rejected: it cannot export');
  expect(epic.status).toBe('arch:plan');
});

test("a large rework of an epic's lines is reviewed", () => {
  const { table, epic, review } = epicWithPull();
  review('changes-requested', NITS);
  expect(rework(table, epic, 21)).toBe('dev:code-review');
});

test("an epic is planned again after praise or a stranger's comments, and without the key", () => {
  const { epic, review } = epicWithPull();
  review('commented', NITS, stranger);
  review('changes-requested', ['Nice!']);
  const other = epicWithPull((_, statuses) => (statuses['po:accept'].gate.quick_rework_lines = 0));
  other.review('changes-requested', NITS);
  expect([epic.status, other.epic.status]).toEqual(['arch:plan', 'arch:plan']);
});
