import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isHarmless, readVerdict as read } from '../../src/process/verdict.js';
import { APPROVED, ASKED, NONE, REJECTED, UNCLEAR } from './replies.js';

const readVerdict = (reply) => read(reply, { author: 'alind', asked: ASKED });

describe('a reply', () => {
  test.each([
    ['approved', APPROVED],
    ['unclear', UNCLEAR],
    ['none', NONE],
  ])('counts as %s', (type, replies) => {
    const verdicts = replies.map((reply) => [reply, readVerdict(reply).type]);
    expect(verdicts.filter(([, found]) => found !== type)).toEqual([]);
  });

  test.each(REJECTED)('%j rejects, with its feedback', (reply, feedback) => {
    expect(readVerdict(reply)).toEqual({ type: 'rejected', feedback });
  });

  test('is harmless only if it has words of its own, and all are known', () => {
    const harmless = ['Thanks!', '👍', 'The tests look good', 'I merged the pull request.', 'Done'];
    const others = [
      "Wait, don't merge yet",
      'Hm',
      '👀',
      '> It crashes',
      '@security',
      'Thanks?',
      '',
    ];
    expect([...harmless, ...others].filter((reply) => isHarmless(reply))).toEqual(harmless);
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

  test('one unknown word or sign, anywhere among its own words, leaves no approval', () => {
    const isAllOwn = (reply) => !/[>`~]|\n-- |wrote:|From:|\[x\]/.test(reply);
    const unknown = fc.oneof(
      fc.stringMatching(/^[a-z]{0,5}(?:qz|zx)[a-z]{0,5}$/),
      fc.constantFrom(...'not if later except Monday until sobald 但是 42 ? 🙄 👎 /s'.split(' ')),
    );
    fc.assert(
      fc.property(unknown, (word) => {
        const passed = APPROVED.filter(isAllOwn).flatMap((reply) => {
          // A signature is not among its own words.
          const own = reply.split(/\n\n(?=Sent|Von|Get|Thanks,|Best)/)[0];
          const gaps = [0, ...[...own.matchAll(/\s|$/g)].map(({ index }) => index)];
          return gaps
            .map((at) => `${reply.slice(0, at)} ${word} ${reply.slice(at)}`)
            .filter((changed) => readVerdict(changed).type === 'approved');
        });
        expect(passed).toEqual([]);
      }),
      { seed: 6, numRuns: 40 },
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
