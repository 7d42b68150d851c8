import { describe, expect, test } from '@jest/globals';
import { commentId } from '../../src/board/comment-id.js';
import { asidesOn } from '../../src/process/asides.js';
import { addressed, asFollowUp } from '../../src/process/reply/address.js';
import { steersOn } from '../../src/process/steer.js';
import { takenIn } from '../../src/process/taken.js';
import { teachingsOn } from '../../src/process/teaching.js';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { bot, lastComment, maintainer, operator, stranger, Table } from './table.js';

const told = (issue) => asidesOn(issue, []).map(({ comments }) => comments[0].body);
const atWork = (table) => table.at('story', 'dev:implement');
const atGate = (table) => table.at('story', 'po:accept');

function after(act, kind = 'chore') {
  return (table) => {
    const issue = table.file({ kind });
    act(table, issue);
    return issue;
  };
}

const taken = after((table, issue) => table.reply(issue, 'Take over'));
const inError = after((table, issue) => table.fail(issue, 3));
const parked = after((table, issue) => table.emit(issue, 'parked'), 'epic');
const blocked = after((table, issue) => table.edit(issue, { body: 'Depends on #99' }));
const asking = after((table, issue) => table.emit(issue, 'blocked', 'Which one?'));
const reported = after(
  (table, issue) => table.emit(issue, 'done', 'So.\n\n# bug: A\nB.'),
  'research',
);
const hasJob = (table) => table.jobs().length > 0;

describe.each([
  ['take over', atWork, (_, issue) => takenIn(issue, []) !== undefined],
  ['hand back', taken, hasJob],
  ['Steer: use v2', atWork, (_, issue) => steersOn(issue, []).length > 0],
  ['Always: use tabs', atWork, (_, issue) => teachingsOn(issue, []).length > 0],
  ['approve', atGate, (table) => table.merges.length > 0],
  ['retry', inError, hasJob],
  ['start', parked, hasJob],
  ['Start', blocked, hasJob],
  ['the second one', asking, hasJob],
  ['and on Windows?', reported, hasJob],
  ['thanks', reported, (_, issue) => issue.state === 'closed'],
  ['approved', reported, (table) => table.issues.length > 1],
])('%j', (words, prepare, hasEffect) => {
  test.each([
    ['@bob ', false],
    ['Hey @bob, ', false],
    ['@botminter @bob ', false],
    ['@botminter ', true],
  ])('after %j is heeded: %s, and else answered', (opening, isHeeded) => {
    const table = new Table();
    const issue = prepare(table);
    table.reply(issue, opening + words);
    expect(hasEffect(table, issue)).toBe(isHeeded);
    expect(told(issue)).toEqual(isHeeded ? [] : [expect.stringContaining('addressed to `@bob`')]);
  });
});

test.each([
  ['Approve, @bob', false],
  ['Nice work. @bob approve', false],
  ['Nice work,\u00A0**@acme/leads** approve', false],
  ['LGTM. @bob has the final say', false],
  ['LGTM, thanks @bob', true],
  ['Approved @botminter', true],
  ['@generalist approved', true],
])('%j merges: %s', (reply, merges) => {
  const table = new Table();
  table.reply(atGate(table), reply);
  expect(table.merges.length > 0).toBe(merges);
});

test.each(['@bob Rejected: too slow', 'Thanks @bob. Rejected: too slow', '@botminter reject'])(
  "%j rejects, and a colleague's approval does not outvote it",
  (reply) => {
    const table = new Table();
    const issue = atGate(table);
    table.say(issue, reply);
    expect(told(issue)).toEqual([]);
    table.reply(issue, 'Approved', maintainer);
    expect([issue.status, table.merges]).toEqual(['dev:implement', []]);
  },
);

test("words to a colleague take back an approval of a report's issues", () => {
  const table = new Table();
  const issue = reported(table);
  table.say(issue, 'Approved');
  table.reply(issue, '@bob wait, these are wrong');
  expect(table.issues).toHaveLength(1);
});

test('a line that starts `Always:` is a lesson after a word to a colleague', () => {
  const table = new Table();
  const issue = atWork(table);
  table.say(issue, '@bob good catch.\nAlways: use tabs');
  expect([teachingsOn(issue, [])[0]?.added, told(issue)]).toEqual([['use tabs'], []]);
});

test('a takeover holds if an earlier release has confirmed it, or it names the login of the team', () => {
  const table = new Table();
  const [earlier, named] = [atWork(table), atWork(table)];
  table.reply(earlier, 'Take over');
  const [order, confirmation] = earlier.comments.slice(-2);
  order.body = '@bob take over';
  confirmation.note = { ...confirmation.note, about: `taken-${commentId(order)}` };
  named.comments[0].account = maintainer;
  table.say(named, '@Maintainer take over');
  expect([told(earlier), told(named), table.jobs()]).toEqual([[], [], []]);
});

test('a name inside feedback, a rule, a quote or code addresses nobody', () => {
  const table = new Table();
  const issue = atGate(table);
  table.reply(issue, 'Rejected: too slow. @bob knows why.\nOr not');
  expect(lastComment(issue)).toContain('@bob knows why');
  table.say(issue, 'Always: Mark it. @Override does that.');
  expect(teachingsOn(issue, [])[0].added).toEqual(['Mark it. @Override does that.']);
  expect(told(issue)).toEqual([]);
  const bodies = [
    '> Ask. @bob\n\nRetry',
    '```\n@Test\n```',
    'Use @types/node.',
    asFollowUp('@Test?'),
  ];
  expect(bodies.filter((body) => addressed({ body }, issue, []).other)).toEqual([]);
});

test.each([
  ['@helper', bot, [], true],
  ['@Maintainer', maintainer, ['operator'], true],
  ['@Maintainer', maintainer, [], false],
  ['@dependabot', bot, [], false],
])(
  "%s, where the team writes as %j and %j approve, is the team's name: %s",
  (name, account, approvers, isOwn) => {
    const issue = {
      author: operator,
      comments: [{ author: bot, note: {}, account: { ...account } }],
    };
    expect(!addressed({ body: `${name} retry` }, issue, approvers).other).toBe(isOwn);
  },
);

test('a member who shares its name with a person on the issue is not meant', () => {
  const table = new Table();
  const issue = atGate(table);
  table.say(issue, 'Hello', { ...operator, name: 'generalist' });
  table.reply(issue, '@generalist approve');
  expect(table.merges).toEqual([]);
});

test('talk is answered once while the team waits, and not at all while it works', () => {
  const table = new Table();
  const [waiting, working] = [atGate(table), atWork(table)];
  for (const issue of [waiting, working]) {
    table.reply(issue, '@bob take over', stranger);
    table.reply(issue, '@bob what do you think?');
    table.reply(issue, '@operator not sure', maintainer);
  }
  expect([told(waiting).length, told(working).length]).toEqual([1, 0]);
});

test('on a pull request, the gate itself says so', () => {
  const table = new Table();
  const pull = { number: 2, url: 'https://example.com/pull/2', state: 'open', replies: [] };
  table.onForge = () => ({ pull });
  const issue = atGate(table);
  for (const body of ['@bob approve', '@bob Steer: use v2']) {
    pull.replies.push({ id: body, createdAt: table.tick(), author: operator, body });
    table.scan();
  }
  const answers = issue.comments.filter(({ body }) => body.includes('addressed to `@bob`'));
  expect([issue.status, answers.length]).toEqual(['po:accept', 2]);
});

test('a member writes that answer once, and the board tells its login', async () => {
  const team = await workingTeam(new Sandbox(), { board: 'labels' });
  await team.human.file({ kind: 'chore', title: 'Tidy' });
  for (const text of ['Take over', '@bob hand back']) await team.human.comment(1, text);
  await team.once();
  const issue = await team.board.issue(1);
  const answers = issue.comments.filter(({ body }) => body.includes('addressed to `@bob`'));
  expect([answers.length, told(issue), team.calls()]).toEqual([1, [], []]);
  expect(addressed({ body: '@github-actions hand back' }, issue, []).toTeam).toBe('hand back');
});
