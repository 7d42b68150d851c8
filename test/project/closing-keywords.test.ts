import { expect, test } from '@jest/globals';
import { closes, withoutClosingKeywords } from '../../src/project/closing-keywords.js';

test.each([
  ['Fixes #1', 'Fixes issue 1'],
  ['CLOSES: #12, resolved GH-3', 'CLOSES: issue 12, resolved issue 3'],
  ['fix#4 and **Closes** #5', 'fix issue 4 and **Closes** issue 5'],
  ['Implements issue #7', 'Implements issue 7'],
  ['Close\n#8', 'Close\nissue 8'],
  ['Resolves acme/app#9.', 'Resolves (see acme/app#9).'],
  ['Fixed https://example.com/a/b/issues/2', 'Fixed (see https://example.com/a/b/issues/2)'],
  ['Fix the prefix #1 has; see #2', 'Fix the prefix #1 has; see #2'],
])('%j closes nothing', (text, result) => {
  expect(withoutClosingKeywords(text)).toBe(result);
  expect(withoutClosingKeywords(result)).toBe(result);
});

test.each([
  ['Fixes #1', 'acme/app', true],
  ['Fixes #1', 'acme/team', false],
  ['Fixes #12, and see #1', 'acme/app', false],
  ['Closes #2, closes Acme/Team#1', 'acme/team', true],
  ['resolves https://example.com/acme/team/issues/1.', 'acme/team', true],
])('%j on a pull request of acme/app closes %s#1: %s', (text, repo, expected) => {
  const [pull, issue] = ['acme/app/pull/9', `${repo}/issues/1`].map(
    (path) => `https://example.com/${path}`,
  );
  expect(closes(text, pull, issue)).toBe(expected);
});
