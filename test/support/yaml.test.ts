import { expect, test } from '@jest/globals';
import * as z from 'zod';
import { checkYaml } from '../../src/support/yaml.js';

const schema = z.object({ mode: z.enum(['a', 'b']).optional(), count: z.int().min(0).optional() });
const nested = (levels) =>
  Array.from({ length: levels }, (_, n) => `${' '.repeat(n)}a:\n`).join('');
const messagesFor = (text) => checkYaml(text, schema, 'a.yml').findings.map((f) => f.message);

test.each([
  ['title: Fix: this', "holds ': ' in quotes"],
  ['owner: @operator', 'must be in quotes'],
  ['mode: a\nmode: b', 'there twice'],
  ['mode:a\ncount: 1', 'a missing colon or space'],
  ['mode: a\n---\nmode: b', 'a second document'],
  ['mode: c', 'mode: must be a or b.'],
  ['count: -1', 'count: must be 0 or more.'],
])('%j is explained', (text, advice) => {
  expect(messagesFor(text)).toEqual([expect.stringContaining(advice)]);
});

test('the limit on nesting holds whatever the indentation', () => {
  expect(messagesFor(nested(64))).toEqual([]);
  expect(messagesFor(nested(65))).toEqual([expect.stringContaining('deeper than 64')]);
});
