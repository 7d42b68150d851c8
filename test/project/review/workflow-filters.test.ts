import { expect, test } from '@jest/globals';
import { readWorkflow } from '../../../src/project/review/workflow-filters.js';

const starts = (on, ...files) =>
  readWorkflow(`on: ${on}`, {
    push: { branch: 'botminter/issue-1', files },
    pull: { branch: 'main', files },
  }).starts;

test.each([
  ['pull_request', true],
  ['[issues, push]', true],
  ['workflow_dispatch', false],
  ['{ pull_request: { types: [closed] } }', false],
  ['{ pull_request: { branches: [main] } }', true],
  ["{ pull_request: { branches: 'release/**' } }", false],
  ["{ pull_request: { branches-ignore: ['m*'] } }", false],
  ['{ push: { branches: [main] } }', false],
  ["{ push: { branches: ['*'] } }", false],
  ["{ push: { branches: ['**'] } }", true],
  ["{ push: { branches-ignore: ['botminter/**'] } }", false],
  ["{ push: { tags: ['v*'] } }", false],
  ["{ push: { tags-ignore: ['v*'] } }", false],
  ["{ push: { tags: ['v*'], branches-ignore: [main] } }", true],
  ["{ pull_request: { paths: ['src/**'] } }", false],
  ["{ pull_request: { paths: ['src/**'] }, push: }", true],
  ["{ pull_request: { branches: [next], paths: ['docs/**'] } }", false],
  ["{ pull_request: { paths-ignore: ['**.md'] } }", false],
  ["{ pull_request: { paths-ignore: ['docs/**'] } }", true],
  ["{ pull_request: { paths: ['**', '!**/*.md'] } }", false],
  ["{ pull_request: { paths: ['**', '!**/*.md', 'README*'] } }", true],
  ["{ pull_request: { paths: ['+ cannot be read'] } }", true],
])('whether `on: %s` runs for a change to two documents', (on, expected) => {
  expect(starts(on, 'README.md', 'docs/a.md')).toBe(expected);
});

test.each([
  ['*.jsx?', 'page.js', 'src/page.js'],
  ['docs/**/*.md', 'docs/a.md', 'docs/amd'],
  ['**/README.md', 'README.md', 'xREADME.md'],
  ['v[12].[0-9]+/*', 'v1.10/.env', 'v3.0/a'],
  ['app/(shop)/\\[id\\]/😀', 'app/(shop)/[id]/😀', 'app/shop/i/😀'],
])('the pattern %s fits %s, and not %s', (pattern, ...files) => {
  const on = `{ pull_request: { paths: ['${pattern}'] } }`;
  expect(files.map((file) => starts(on, file))).toEqual([true, false]);
});
