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
  ['mode: [a] b', "starts with '['. If it is text, put all of it in quotes"],
  ['mode: “a”', 'curly quotes'],
  ['mode: c', 'mode: must be a or b.'],
  ['count: -1', 'count: must be 0 or more.'],
])('%j is explained', (text, advice) => {
  expect(messagesFor(text)).toEqual([expect.stringContaining(advice)]);
});

test.each([
  ['mode:\u00A0a\ncount: 1', '1:6 This is a no-break space'],
  ['mode:\u00A0a', '1:6 This is a no-break space'],
  ['mode\u00A0: a', '1:5 This is a no-break space'],
  ['# a\u00A0note\nown:\n\u00A0\u00A0mode: a', '3:1 This is a no-break space'],
  ['own:\n  -\u00A0a', '2:4 This is a no-break space'],
  ['count: 1\u202F', '1:9 This is a no-break space'],
  ['mode: a\u00A0# the first', '1:8 This is a no-break space'],
  ['mode:\u3000a', '1:6 This is a special space (U+3000)'],
  ['count: 1\n\u200Bmode: a', '2:1 Here is an invisible'],
  ['```yaml\nmode: a\n```', '1:1 This line is a Markdown code fence'],
  ['mode: a\n```\n', '2:1 This line is a Markdown code fence'],
  ['~~~\nmode: a\n~~~', '1:1 This line is a Markdown code fence'],
  ['own:\n  ```yaml\n  mode: a\n  ```', '2:3 This line is a Markdown code fence'],
])('what pasting left in %j is named', (text, cause) => {
  const [{ line, column, message }] = checkYaml(text, schema, 'a.yml').findings;
  expect(`${line}:${column} ${message}`).toContain(cause);
});

test('a no-break space or a fence inside a text stays, and one round a value goes', () => {
  const text = 'a: 5\u00A0km\nb: "x:\u00A0y"\nc: |\n  ```\n  \u00A0z\nd: [x,\u00A0y\u00A0]\n';
  expect(checkYaml(text, z.unknown(), 'a.yml').value).toEqual({
    ...{ a: '5\u00A0km', b: 'x:\u00A0y', c: '```\n\u00A0z\n', d: ['x', 'y'] },
  });
});

test('the limit on nesting holds whatever the indentation', () => {
  expect(messagesFor(nested(64))).toEqual([]);
  expect(messagesFor(nested(65))).toEqual([expect.stringContaining('deeper than 64')]);
});
