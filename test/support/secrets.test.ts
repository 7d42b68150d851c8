import { expect, test } from '@jest/globals';
import { maskOf } from '../../src/support/mask.js';

test('a secret that starts with another is masked whole', () => {
  const redact = maskOf({ A_TOKEN: 'abcdefgh', B_TOKEN: 'abcdefgh12345678' }).text;
  expect(redact('abcdefgh12345678 abcdefgh')).toBe('*** ***');
});

test('a very long number before a colon is no bot token, and overflows nothing', () => {
  const text = `${'1'.repeat(15_000_000)} 1:${'a'.repeat(30)}`;
  expect(maskOf({}).text(text) === text).toBe(true);
});
