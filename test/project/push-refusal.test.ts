import { expect, test } from '@jest/globals';
import { hatCanFix } from '../../src/project/push-refusal.js';

test.each([
  ['GH001: Large files detected. File a.bin is 120.00 MB', true],
  ['GH013: GITHUB PUSH PROTECTION - Push cannot contain secrets', true],
  ['GitLab: Commit message does not follow the pattern', true],
  ['GH013: Commits must have verified signatures', false],
  ['Commit message must match a pattern. Commits must have verified signatures', false],
  ['refusing to allow a token to update workflow `secrets.yml` without `workflow` scope', false],
  ['GH006: Protected branch update failed', false],
  ['(pre-receive hook declined)', false],
])('whether a hat can fix "%s" is %s', (words, expected) => {
  expect(hatCanFix(words)).toBe(expected);
});
