import { describe, expect, test } from '@jest/globals';
import { readIssue } from '../../../src/board/files/read-issue.js';
import { editIssue } from '../../../src/board/files/write-issue.js';
import { decodeText } from '../../../src/support/text.js';

const TIME = '2026-03-01T09:00:00Z';
const file = (fields = '', rest = '\nShow the menu.\n') =>
  `---\nnumber: 7\ntitle: Menu\nstate: open\n${fields}${fields && '\n'}---\n${rest}`;
const read = (text) => readIssue(decodeText(Buffer.from(text)), '7.md', new Set(['dev']));
const edit = (text, change) => String(editIssue(Buffer.from(text), change));

describe('a field', () => {
  test.each([
    ['labels: [epic]', { kind: 'epic' }],
    ['labels: [kind:epic]', { kind: 'epic' }],
    ['labels: [kind: epic, P1]', { kind: 'epic', priority: 'high' }],
    ['labels:\n  - priority: low', { priority: 'low' }],
    ['labels: bug', { kind: 'bug' }],
    ['labels: [bug]\nkind: epic', { kind: 'epic' }],
    ['Type: Epic', { kind: 'epic' }],
    ['tags: [ui, epic]', { kind: 'epic' }],
    ['created: 2026-3-1', { createdAt: '2026-03-01T00:00:00Z' }],
    ['created: 25.03.2026', { createdAt: '2026-03-25T00:00:00Z' }],
    ['created: 1st Mar 2026', { createdAt: '2026-03-01T00:00:00Z' }],
    ['parent: none', { parent: undefined }],
    ['parent: -', { parent: undefined }],
    ['parent: 0', { parent: undefined }],
    ['parent: #3 # the epic', { parent: 3 }],
    ['assignee: @ann\nauthor: @bo', { assignee: 'ann', author: { name: 'bo' } }],
    ['assignee: [@ann, @bo]', { assignee: 'ann' }],
    ['assignee:\n  - @ann', { assignee: 'ann' }],
    ['priority: P0', { priority: 'critical' }],
    ['priority: 1', { priority: 'high' }],
    ['priority: high\nlabels: [priority/low]', { priority: 'low' }],
    ['Depends on: #4, #3', { dependsOn: [3, 4] }],
    ['blocked-by:\n  - #3\n  - 5', { dependsOn: [3, 5] }],
    ['dependsOn: [3, the API]', { dependsOn: [3], dependsOnElsewhere: ['the API'] }],
  ])('%j is read as meant, also after a move', (fields, expected) => {
    expect(read(file(fields))).toMatchObject({ issue: expected, problems: [] });
    expect(read(edit(file(fields), { status: 'b' }))).toMatchObject({
      issue: { ...expected, status: 'b' },
      problems: [],
    });
  });

  test.each([
    ['created: 01/03/2026', /5:1: created: must be an ISO 8601.* The field is ignored/],
    ['parent: the epic', /5:1: parent: must be a whole number.* The field is ignored/],
    ['milestone: 1.10', /5:1: milestone: must be text/],
    ['milestone: v1: beta', /5:12: milestone: Not valid YAML.* The field is ignored/],
    ['priority: soon', /5:1: priority: must be critical or high/],
    ['lables: [kind/epic]', /5:1: .*Did you mean 'labels'/],
    ['status: done', /5:1: .*Add a label status\//],
    ['labels: [status:done]', /5:1: .*sets no status/],
  ])('%j is warned of, and the issue stays on the board', (fields, warning) => {
    const { issue, problems } = read(edit(file(fields), { status: 'b' }));
    expect([issue.status, problems]).toEqual(['b', [expect.stringMatching(warning)]]);
  });

  test('a kind under a misspelt key still counts', () => {
    expect(read(file('label: epic')).issue.kind).toBe('epic');
  });

  test('unreadable labels keep the issue off the board, since they hold its kind', () => {
    expect(read(file('labels: [[kind/epic]]')).issue).toBeUndefined();
  });
});

describe('a reply that starts no comment', () => {
  const asking = (body) =>
    edit(file(), { comments: [{ name: 'po', time: TIME, body, marker: { step: '7/a/0' } }] });
  const ASKED = asking('Reply `Approved`, or `Rejected: <what to change>`.');
  const OLD = ASKED.replace(/,"letters":\d+/, '');
  const REPLIES = [
    '## @ann — 2026-03-01\n\nApproved',
    '#### @ann - 2026-3-1 9:00\nLGTM',
    '### @ann\n\nApproved',
    '### ann — 2026-03-01\n\nApproved',
    `### ann — ${TIME}\n\nApproved`,
    '**@ann** — 10:30\n\nRejected: too dark',
    '**ann** (1 March 2026, 10:30):\nApproved',
    '@ann, 2026-03-01:\n\nPlease use blue',
    '@ann: Approved',
    'Approved',
    '**Approved**, thanks!',
    'Rejected: too dark,\nand too slow',
    'Retry',
  ];

  test.each(REPLIES)('%j is reported once, and is no comment of a person', (reply) => {
    for (const before of [ASKED, OLD, file()]) {
      const { issue, problems } = read(`${before}\n${reply}\n`);
      const line = before.split('\n').length + 1;
      expect(problems).toEqual([expect.stringMatching(`^7.md:${line}:1: .*like '### @name`)]);
      expect(issue.comments.filter(({ author }) => !author.isBot)).toEqual([]);
    }
  });

  test("any words below the team's comment are reported, until the team has written again", () => {
    const typed = `${ASKED}Use the second one\n`.replace('`, or', '`,\nor');
    expect(read(typed).problems).toEqual([expect.stringMatching(/^7.md:15:1: .*no reply/)]);
    const later = { name: 'po', time: TIME, body: 'Well?', marker: { step: '7/b/0' } };
    expect(read(edit(typed, { comments: [later] })).problems).toEqual([]);
    expect(read(typed.replace(': open', ': closed')).problems).toEqual([]);
  });

  test.each(REPLIES)("%j in an agent's report is neither a reply nor a warning", (reply) => {
    const { issue, problems } = read(asking(`All done.\n\n${reply}`));
    expect([issue.comments.map(({ note }) => note), problems]).toEqual([[{}], []]);
  });

  test.each([
    [`### @dev — ${TIME}\n\nApproved`, /'dev' is a role or a member/],
    [`### 👤 ann — ${TIME}\n\nApproved`, /with the '@'/],
    [
      `### @ann — ${TIME}\n\n<!-- botminter {"step":"7/a/0"} -->\n\nApproved`,
      /a copy of the team's/,
    ],
  ])('%j is told why it does not count', (reply, why) => {
    const { issue, problems } = read(`${ASKED}\n${reply}\n`);
    expect([issue.comments.at(-1).author.isBot, problems]).toEqual([
      true,
      [expect.stringMatching(why)],
    ]);
  });

  test.each([
    '## Plan — 2026-03-01\n\nShip it by Friday.',
    '@ann said on 2026-03-01 that it is slow.',
    'States:\n\n- Approved\n- Rejected',
    'Buttons:\n\nStart the timer when it opens.',
    '> @ann — 2026-03-01\n> Approved',
  ])('%j is ordinary text', (text) => {
    expect(read(file('', `\nIntro\n\n${text}\n`)).problems).toEqual([]);
  });
});

describe("a person's edit", () => {
  const COMMENT = `### @ann — ${TIME}\n\nSoon\n`;
  const typed = (title, labels, body) =>
    `---\nnumber: 7\ntitle: ${title}\nstate: open # ours\n${labels}\n---\n${body}\n${COMMENT}`;

  test.each([
    ['LF', (text) => Buffer.from(text)],
    ['CRLF', (text) => Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ])('changes only what it names, in %s', (_, save) => {
    const marker = '\n<!-- botminter {"step":"1/a/child/0"} -->\n';
    const before = typed(
      '>\n  Café\n  à la carte',
      'labels: [P3, ui]\ndepends_on:\n  - 3',
      `${marker}\nOld\n`,
    );
    const change = { title: '[Bug] Thé', body: `Néw\n${COMMENT}`, priority: 'high' };
    expect(editIssue(save(before), { ...change, without: ['depends_on'] })).toEqual(
      save(typed('"[Bug] Thé"', 'labels: [priority/high, ui]', `${marker}\nNéw\n\\${COMMENT}`)),
    );
  });

  test.each(['', '\n', '\nOld'])('gives a body to a file that ends in %j', (end) => {
    expect(edit(file('', '').trimEnd() + end, { body: 'New' })).toBe(file('', '\nNew\n'));
  });
});

test.each([
  [file('issue_type: epic'), "Did you mean 'kind'?", 'epic'],
  [file('knd: epic'), "Did you mean 'kind'?", 'epic'],
  [file('epic: true'), "Did you mean 'kind'?", 'epic'],
  [file('epic: 3'), "Did you mean 'parent'?", undefined],
  [file('requires: [3]'), "Did you mean 'depends_on'?", undefined],
  [file('labels: [priority/hihg]'), 'sets no priority', undefined],
  [file('', '\nParent: #3\n'), '7.md:7:1: In a file, this line names no parent', undefined],
  [file('labels:[epic]'), 'Look for a missing colon or space', undefined],
])('what %j means to say is named', (text, message, kind) => {
  const { issue, problems } = read(text);
  expect([issue?.kind, problems]).toEqual([kind, [expect.stringContaining(message)]]);
});
