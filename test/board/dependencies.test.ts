import { expect, test } from '@jest/globals';
import {
  keepingDependencies,
  readDependencies,
  withDependencies,
} from '../../src/board/dependencies.js';
import { Table } from '../process/table.js';

test.each([
  ['Add the button. Depends on #1.', [1]],
  ['Needs #1', [1]],
  ['Add it! It needs #1 and #2 first. See also #3.', [1, 2]],
  ['Blocked until #1 is merged', [1]],
  ['- Make it blue. **Blocked by:** #2', [2]],
  ['Waiting for #1', [1]],
  ['Needs #333 as its colour', undefined],
  ['Fix it. Depends on how #3 turns out.', undefined],
  ['> They wrote. Depends on #1.', undefined],
  ['Print `Done. Depends on #1` there', undefined],
  ['~~Later. Depends on #1.~~', undefined],
  ['It no longer depends on #1.', undefined],
])('%j depends on %j', (body, numbers) => {
  expect(readDependencies(body).dependsOn).toEqual(numbers);
});

test('an edit of the dependencies keeps the other sentences of their line, and the reverse', () => {
  const body = 'Add the button. Depends on #1. Make it blue.';
  expect(withDependencies(body, [2])).toBe('Depends on: #2\n\nAdd the button. Make it blue.');
  expect(withDependencies('Needs #1. Add it.', [])).toBe('Add it.');
  expect(keepingDependencies('New', body)).toBe('Depends on #1.\n\nNew');
});

test('the team says which open issue it does not wait for', () => {
  const table = new Table();
  table.file();
  table.file({ state: 'closed' });
  const [unread, read] = ['Do this once #1 has landed, as in #2', 'Add it. Depends on #1.'].map(
    (body) => table.file({ body }),
  );
  expect(table.jobs().map(({ issue }) => issue.number)).toEqual([1, 3]);
  expect(unread.comments[0].body).toContain('It mentions #1, which the team does not wait for.');
  expect(read.comments[0].body).not.toContain('mentions');
});
