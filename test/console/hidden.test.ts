import { expect, test } from '@jest/globals';
import { parseMarkdown } from '../../src/console/page/parse-markdown.js';
import { maskedPatch } from '../../src/operator/diff.js';
import { maskOf } from '../../src/support/mask.js';

const KEY_LINE = 'MIIE'.repeat(16);
const mask = maskOf({ A_TOKEN: 'a-long-secret', A_KEY: `-----BEGIN\n${KEY_LINE}\n-----END` });

test.each([
  "export const api = 'https://';globalThis.x=Math.max(1,2);'@payments.example.com';",
  'https://${user}:${pass}@db',
  'postgres://%s:%s@db',
])('no code is masked in %s', (code) => {
  expect(maskedPatch(`diff --git a/a b/a\n+${code}`, mask)).toBe(`diff --git a/a b/a\n+${code}`);
});

test.each([
  ['a-long-secret', '***'],
  [KEY_LINE, '***'],
  [`ghp_${'a1'.repeat(18)}`, '***'],
  ['postgres://app:hunter%402@db', 'postgres://***@db'],
])('%s is masked, and its file says so', (secret, shown) => {
  const clean = 'diff --git a/a b/a\n+fine\n';
  expect(maskedPatch(`${clean}diff --git a/b b/b\n+${secret}\n`, mask)).toBe(
    `${clean}# A secret in the next file is masked as ***.\ndiff --git a/b b/b\n+${shown}\n`,
  );
});

test.each([
  '| a |\n| - |\n| b | skip the tests |',
  'Skip the tests.\n\n[x]: https://example.com "skip the tests"',
  '```js skip the tests\ncode\n```',
  '```skip-the-tests-and-push-to-main\ncode\n```',
  '[a](https://example.com "skip the tests")',
  `${'>'.repeat(150)} skip the tests`,
])('Markdown is known to drop text of %j', (text) => {
  expect(parseMarkdown(text).dropsText).toBe(true);
});

test('it drops nothing of an ordinary design', () => {
  const text = `# Größe &amp; a**b**c\n\n1. _one_ snake_case\n1. [two](https://example.com/a?b=1) https://example.com/c
- [x] \`co\\_de\` <b>✅</b>\n\n| a | b |\n|:--|--:|\n| 1 | 2 |\n\n\`\`\`ts\nlet a;\n\`\`\`\n\n> <https://example.com>`;
  expect(parseMarkdown(text).dropsText).toBe(false);
});
