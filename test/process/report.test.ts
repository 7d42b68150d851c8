import { describe, expect, test } from '@jest/globals';
import { lintProcess } from '../../src/process/lint.js';
import { parseProcess } from '../../src/process/process.js';
import { commentsWith, edited, lastComment, maintainer, stranger, Table } from './table.js';

const ANSWER = 'It is parsed in `flag.go:12`.';
const PROPOSING = `${ANSWER}\n\n# bug 1: Fix the parser\nOne.\n\n# docs 2: Explain it\nDepends on: bug 1\nTwo.`;

function answered(report = ANSWER, options?) {
  const table = new Table(options);
  const issue = table.file({ kind: 'research' });
  table.emit(issue, 'done', report);
  return { table, issue };
}

const stateOf = (table, issue) =>
  table.issues.length > 1 ? 'filed' : issue.state === 'closed' ? 'ended' : issue.status;

test('an answer waits for its reader, who is told once, and never of a merge', () => {
  const { table, issue } = answered();
  expect(table.waiting()).toEqual([expect.stringMatching(/^#1 has its report/)]);
  expect(table.notices).toEqual([expect.stringContaining(ANSWER)]);
  expect(issue.comments.map(({ body }) => body).join()).not.toMatch(/merge|approv/i);
  table.reply(issue, 'And where is it printed?', stranger);
  expect([table.jobs(), table.merges]).toEqual([[], []]);
});

const [AGAIN, WAITS] = ['arch:research', 'po:answer'];

test.each([
  ['Thanks!', 'ended', 'ended'],
  ['Thank you, that answers it.', 'ended', 'ended'],
  ['Got it', 'ended', 'ended'],
  ['👍', 'ended', WAITS],
  ['LGTM', 'ended', WAITS],
  ['Looks good, thanks', 'ended', WAITS],
  ['Yes, thanks', AGAIN, WAITS],
  ['Approved', 'ended', 'filed'],
  ['Approved, thanks', 'ended', 'filed'],
  ['Approved, but only the first', AGAIN, AGAIN],
  ['Not approved', AGAIN, AGAIN],
  ['thanks, but what about X', AGAIN, AGAIN],
  ['Thanks. Are you sure?', AGAIN, AGAIN],
  ['Thanks, got it wrong though', AGAIN, AGAIN],
  ['The tests pass locally', AGAIN, WAITS],
  ['Rejected: look at the other parser', AGAIN, AGAIN],
  ['Danke, und Windows?', AGAIN, AGAIN],
])('%j: %s, and with proposed issues: %s', (reply, plain, proposing) => {
  const states = [ANSWER, PROPOSING].map((report) => {
    const { table, issue } = answered(report);
    table.reply(issue, reply);
    return stateOf(table, issue);
  });
  expect(states).toEqual([plain, proposing]);
});

test('each follow-up starts the hat once, which is told it first, also one from during its run', () => {
  const { table, issue } = answered();
  for (let round = 0; round < 6; round++) {
    table.reply(issue, `What about case ${round}?`);
    const [first] = table.briefing(issue);
    expect(first.text).toMatch(new RegExp(`^[^?]*case ${round}\\?$`));
    table.emit(issue, 'done');
    expect(issue.status).toBe(WAITS);
  }
  table.reply(issue, 'One more?');
  const job = table.job(issue);
  table.say(issue, 'And on Windows?');
  table.say(issue, 'Thanks');
  table.conclude(job);
  expect(table.briefing(issue)[0].text).toContain('And on Windows?');
  table.emit(issue, 'done');
  expect(stateOf(table, issue)).toBe(WAITS);
});

describe('proposed issues', () => {
  test('are filed once through a kill at any write, in order, and are worked on their own', () => {
    for (let writes = 0; writes < 6; writes++) {
      const { table, issue } = answered(PROPOSING);
      table.facts.intake = { labels: ['botminter'], skip: [], all: false };
      table.say(issue, 'Approved');
      table.apply(table.next(issue), writes);
      table.scan();
      expect(table.issues).toMatchObject([
        { state: 'closed', status: 'done' },
        { kind: 'bug', title: 'Fix the parser', body: 'One.', labels: ['botminter'] },
        { kind: 'docs', dependsOn: [2] },
      ]);
      table.advance(table.issues[1], 'done');
      expect(table.merges).toEqual([[2, 'default', 'c0']]);
    }
  });

  test('need an approver, and the other is told so once', () => {
    const { table, issue } = answered(PROPOSING, { approvers: ['operator'] });
    table.reply(issue, 'Approved', maintainer);
    table.scan();
    expect([stateOf(table, issue), commentsWith(issue, 'not an approver').length]).toEqual([
      WAITS,
      1,
    ]);
    table.reply(issue, 'Thanks', maintainer);
    expect(stateOf(table, issue)).toBe('ended');
  });

  test.each([
    ['the report is edited', (issue) => void (issue.comments[1].body = PROPOSING + ' More.')],
    ['the question is edited', (issue) => void (issue.body = 'Another')],
    ['another has edited the reply', (issue) => (issue.comments.at(-1).isEditedByOther = true)],
    ['it names another request', (issue) => (issue.comments.at(-1).binding = { request: '1-x' })],
    ['a question follows', (issue, table) => table.say(issue, 'Wait, is the first one needed?')],
  ])('are not filed by an approval if %s', (_, change) => {
    const { table, issue } = answered(PROPOSING);
    table.say(issue, 'Approved');
    change(issue, table);
    table.scan();
    expect([table.issues.length, issue.state]).toEqual([1, 'open']);
  });

  test('that cannot be filed cost the answer nothing', () => {
    const { table, issue } = answered(`${ANSWER}\n\n# bug: No body`);
    expect(lastComment(issue)).toContain('cannot be filed');
    table.reply(issue, 'Approved');
    expect(table.issues).toHaveLength(1);
  });
});

test.each([
  [(at) => (at.report.of = 'po:accept'), 'Name a status that has a hat'],
  [(at) => (at.report.proposes = ['storey']), "Did you mean 'story'"],
  [(at) => (at.outcomes = { approved: 'done' }), 'exactly follow-up, ended'],
  [(at) => (at.gate = { merges: true }), 'needs exactly one of'],
])('a faulty report status is refused: %#', (edit, message) => {
  expect(() => parseProcess(edited((_, statuses) => edit(statuses['po:answer'])))).toThrow(message);
});

test('code that is written on the way to a report is said to be lost', () => {
  const process = parseProcess(edited((_, statuses) => (statuses[AGAIN].code = 'write')));
  expect(lintProcess(process, { members: {}, roleHats: [] })).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('research is never merged') }),
  );
});
