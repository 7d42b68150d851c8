import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readVerdict } from '../../src/process/verdict.js';

// These replies are model-labelled.
const APPROVED = [
  ...['APPROVED', 'approve', 'Lgtm!', '/lgtm', '_approved_', '## Approved', '- [x] Approved'],
  ...['✅ Approved ✅', 'LGTM :shipit:', 'lgtm :+1:', 'Approved @org/agents', 'LGTM, approved'],
  ...['Good work; approved.', 'Clear and short - LGTM', 'Status: **approved**', 'Approved…'],
  ...['Approved, thanks for the write-up', 'No objections, approved', 'LGTM (no further comments)'],
  'Approved. Let me know if anything is unclear.',
  'I had doubts, but the tests convinced me. Approved.',
  'Does it scale? I checked, and it does.\r\n\r\nLGTM\r\n',
  '> Rejected: too slow\n\nThat is mended now. Approved',
  '```\nrejected\n```\napproved',
  'Approved\n\nOn Monday, the team wrote:\nReply Approved, or Rejected: why',
  "Approved, can't wait to use it",
  ...["Couldn't find anything wrong, approved", "I don't see any problems, LGTM", 'LGTM, no rush'],
  ...['Thanks for providing the figures. Approved', 'The race condition is gone. LGTM'],
  ...['LGTM +1', 'LGTM <3', '<b>Approved</b>', 'Approved :D', 'That should do it, approved'],
  ...["It doesn't touch billing, approved", 'Better than before, LGTM', 'Only two files, LGTM'],
  ...['Worth the wait. Approved', 'I wondered if it scales, and it does. Approved'],
];
const REJECTED = [
  ['REJECTED', ''],
  ['reject: too slow', 'too slow'],
  ['/reject no tests', 'no tests'],
  ['**Rejected:** name it `max_size`', 'name it `max_size`'],
  ['**Rejected**: why two caches?', 'why two caches?'],
  ['❌ Rejected — the list is unsorted', 'the list is unsorted'],
  ['Changes requested:\n- one\n- two', '- one\n- two'],
  ['@agents rejected. Take the approved logo', 'Take the approved logo'],
  ['Rejected: if the disk is full it hangs', 'if the disk is full it hangs'],
  ['Rejected: that library is not approved here', 'that library is not approved here'],
  ['It leaks handles. Rejected.', 'It leaks handles. Rejected.'],
  ['Rejected\n```js\nrun(); // approved\n```', '```js\nrun(); // approved\n```'],
];
const UNCLEAR = [
  ...['NOT APPROVED', "I don't approve", 'Never approved', 'not lgtm', '**Not** approved'],
  ...['Not, approved', 'lgtm?', 'LGTM!?', 'Is this approved?', 'Approved, right?', 'Approved？'],
  ...['Approved once CI is green', 'Approved, provided that it is logged', 'Approved (pending QA)'],
  ...['If the build passes, approved', 'When you have fixed it: LGTM', 'Almost LGTM', 'I approve'],
  ...['Approved, with conditions', "LGTM, but I don't see any tests", 'LGTM. Providing it builds.'],
  ...['Approved: false', 'Approved, should the tests pass', 'Approved, depending on the figures'],
  ...['LGTM, just fix the typo first', 'Approved. Retracted.', 'I would, in time, approve'],
  ...['Approved. But rename it first.', 'LGTM.\nOnly if it is backed up.', 'Approved... not'],
  ...['Approved. Wait.', 'Approved! Just kidding', 'LGTM. No.', 'Approved 👎', 'LGTM, I guess'],
  ...['Approved. Do not merge before Friday.', 'The bot says: approved', 'Approved by whom'],
  ...['Design approved, plan rejected', 'LGTM\nChanges requested', 'Rejected. Well, approved'],
  ...['Rejected?', 'Not rejected', 'Rejected unless it is fast', 'If it is slow, rejected'],
  ...[
    'Rejected but lgtm',
    'Approve or reject',
    'I would have approved a smaller one',
    'Approved ❓',
  ],
];
const NONE = [
  ...['', ' \n', '👍', 'Thanks', 'Disapproved', 'It is preapproved', 'The approval is in the post'],
  ...['> LGTM', '  > > Approved', '`LGTM`', '```\nApproved\n```', '~~~\nApproved', '    Approved'],
  ...[
    '~~Approved~~',
    '<!-- Approved -->',
    '<blockquote>\nApproved\n</blockquote>',
    '- [ ] Approved',
  ],
  ...['"Approved"', 'The button reads “Approve”', "It prints 'rejected' twice", '@approved look'],
  ...['See https://example.com/a,approved', 'Take the approved logo from the wiki'],
  'Approved vendors are listed in the wiki',
];

describe('a reply', () => {
  test.each([
    ['approved', APPROVED],
    ['unclear', UNCLEAR],
    ['none', NONE],
  ])('counts as %s', (type, replies) => {
    const read = replies.map((reply) => [reply, readVerdict(reply).type]);
    expect(read.filter(([, found]) => found !== type)).toEqual([]);
  });

  test.each(REJECTED)('%j rejects, with its feedback', (reply, feedback) => {
    expect(readVerdict(reply)).toEqual({ type: 'rejected', feedback });
  });

  test('over the limit of 65,536 characters decides nothing', () => {
    const reply = 'Approved.'.padEnd(65_536, ' Good.');
    expect([reply, `${reply} `].map((text) => readVerdict(text).type)).toEqual([
      'approved',
      'unclear',
    ]);
  });

  test.each([
    '@--',
    '`',
    '~',
    '"',
    ' - ',
    'On x\n',
    '<s ',
    'a.',
    'rejected, ',
    'lgtm, ',
    ':a',
    ' ',
  ])('made of %j up to the limit is read to its end', (unit) => {
    const reply = `${unit.repeat(65_000 / unit.length)}x\n\nRejected?\nLGTM`;
    expect(readVerdict(reply).type).not.toBe('approved');
  });
});

describe('for any reply', () => {
  const check = (...args) => fc.assert(fc.property(...args), { seed: 6, numRuns: 500 });
  const known = fc.constantFrom(...APPROVED, ...REJECTED.map(([reply]) => reply), ...UNCLEAR);
  const yes = fc.mixedCase(fc.constantFrom('approved', 'approve', 'lgtm'));
  const dress = fc.constantFrom(
    ['', ''],
    ['**', '**'],
    ['@team ', '!'],
    ['🎉 ', '.'],
    ['_', '_ 👍'],
  );
  const approval = fc.tuple(yes, dress).map(([word, [before, after]]) => before + word + after);

  test('case, mentions, emphasis and emoji change nothing', () => {
    check(approval, (reply) => readVerdict(reply).type === 'approved');
  });

  test('what is quoted, fenced or hidden is no verdict', () => {
    const hide = fc.constantFrom(
      (text) => text.replace(/^/gm, '> '),
      (text) => `\`\`\`\`\n${text}\n\`\`\`\``,
      (text) => `<!--\n${text}\n-->`,
    );
    check(known, hide, (reply, hidden) => readVerdict(hidden(reply)).type === 'none');
  });

  test('a negation, a condition or a rejection beside it leaves no approval', () => {
    const doubt = fc.constantFrom(
      'not %',
      'never %',
      '% if so',
      'unless it breaks, %',
      '%\nreject',
    );
    check(
      approval,
      doubt,
      (reply, form) => readVerdict(form.replace('%', reply)).type === 'unclear',
    );
  });

  test('text without a verdict word is ordinary talk', () => {
    const markup = fc.constantFrom(...'`~>*_"\'@:?.\n<'.split(''), '<!--', '```', 'not', 'ok');
    const text = fc
      .array(fc.oneof(markup, fc.string({ unit: 'binary' })))
      .map((all) => all.join(''));
    check(text, (reply) => readVerdict(reply).type === 'none');
  });
});
