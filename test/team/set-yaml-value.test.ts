import { expect, test } from '@jest/globals';
import { textFile } from '../../src/team/file-set.js';
import { setYamlValue } from '../../src/team/set-yaml-value.js';

test.each([
  [
    'a value with a comment',
    'a:   1\npaused:  false  # why\n',
    'paused',
    'a:   1\npaused:  true  # why\n',
  ],
  [
    'a new key',
    'a:   [ 1,2 ]  # why\n\n# end',
    'paused',
    'a:   [ 1,2 ]  # why\npaused: true\n\n# end\n',
  ],
  ['CRLF and a BOM', '\uFEFFa: 1\r\n', 'paused', '\uFEFFa: 1\r\npaused: true\r\n'],
  ['document markers', '---\na: 1\n...\n', 'paused', '---\na: 1\npaused: true\n...\n'],
  ['a block of text', 'a: |\n  x\n', 'paused', 'a: |\n  x\npaused: true\n'],
  ['an empty map', 'p: {}  # none\nb:  1\n', 'p.x', 'p:  # none\n  x: true\nb:  1\n'],
  ['four spaces', 'p:\n    a:  1\n\nb: 1\n', 'p.x', 'p:\n    a:  1\n    x: true\n\nb: 1\n'],
  ['a flow map', '{ a: 1 }\n', 'paused', '{ a: 1, paused: true }\n'],
  ['an empty file', '', 'paused', 'paused: true\n'],
])('keeps the layout around %s', (_, before, path, after) => {
  expect(setYamlValue(textFile(before), path.split('.'), true).content.toString()).toBe(after);
});
