import { expect, test } from '@jest/globals';
import { mergeKeepingBoth } from '../../src/project/keep-both.js';
import { GitObjects } from '../../src/support/git/objects.js';
import { ensureBare } from '../../src/support/git/repos.js';
import { Sandbox } from '../helpers/sandbox.js';
import { projectRepo } from './project.js';

const box = new Sandbox();
const repo = projectRepo(box, box.path('unused'));
const objects = new GitObjects(repo.git);
const commit = (parent, files) =>
  objects.write(parent, { message: 'Edit', files: new Map(Object.entries(files)) });

/** The merged file, or undefined for a conflict. Each side may have attributes. */
async function merged(path, [older, first, second], { main = '', branch = '' } = {}) {
  await ensureBare(repo.git);
  const root = await commit(undefined, { [path]: older });
  const ours = await commit(root, { [path]: first, ...(main && { '.gitattributes': main }) });
  const theirs = await commit(root, {
    [path]: second,
    ...(branch && { '.gitattributes': branch }),
  });
  const { tree, conflicts } = await mergeKeepingBoth(repo, [ours, theirs], ours);
  if (conflicts) return void expect(conflicts).toEqual([path]);
  return (await objects.readAll([`${tree}:${path}`]))[0].toString();
}

test.each([
  ['at the end', ['- a\n', '- a\n- b\n', '- a\n- c\n'], '- a\n- b\n- c\n'],
  [
    'at the top',
    ['# Log\n- a\n', '# Log\n- b\n- a\n', '# Log\n- c\n- a\n'],
    '# Log\n- b\n- c\n- a\n',
  ],
  ['after a line with no end', ['- a', '- a\n- b', '- a\n- c'], '- a\n- b\n- c\n'],
  ['with Windows line ends', ['é\r\n', 'é\r\nb\r\n', 'é\r\nc\r\n'], 'é\r\nb\r\nc\r\n'],
  [
    'in several sections',
    [
      '# Log\n\n## 1.0\n',
      '# Log\n\n## Next\n\n### Added\n\n- a\n\n### Fixed\n\n- b\n\n## 1.0\n',
      '# Log\n\n## Next\n\n### Added\n\n- c\n\n### Removed\n\n- d\n\n### Fixed\n\n- e\n\n## 1.0\n',
    ],
    '# Log\n\n## Next\n\n### Added\n\n- a\n- c\n\n### Fixed\n\n- b\n- e\n\n### Removed\n\n- d\n\n## 1.0\n',
  ],
  [
    'where one also starts a section',
    ['## Added\n- a\n', '## Added\n- a\n- b\n\n## Fixed\n- c\n', '## Added\n- a\n- d\n'],
    '## Added\n- a\n- b\n- d\n\n## Fixed\n- c\n',
  ],
  [
    'where one makes a release',
    ['## Next\n\n- a\n', '## Next\n\n## 1.1\n\n- a\n', '## Next\n\n- b\n- a\n'],
    '## Next\n\n- b\n\n## 1.1\n\n- a\n',
  ],
  [
    'in sections of their own',
    ['# Use\n', '# Use\n\n## A\n\n```\n# run\na\n```\n', '# Use\n\n## B\n\n```\n# run\nb\n```\n'],
    '# Use\n\n## A\n\n```\n# run\na\n```\n\n## B\n\n```\n# run\nb\n```\n',
  ],
  [
    'under a heading that both add',
    ['## 1.0\n', '## Next\n\n- b\n\n## 1.0\n', '## Next\n\n- c\n\n## 1.0\n'],
    '## Next\n\n- b\n- c\n\n## 1.0\n',
  ],
  [
    'in blocks that end alike',
    ['A\n', 'A\n\n```\nb\n```\n', 'A\n\n```\nc\n```\n'],
    'A\n\n```\nb\n```\n\n```\nc\n```\n',
  ],
])('lines that both sides add to prose %s are all kept', async (_, sides, result) => {
  expect(await merged('docs/a b é.md', sides)).toBe(result);
});

test('a changelog that both sides start alike gets the entries of both', async () => {
  const log = (entries) => `# Log\n\nWhat is new.\n\n## Next\n\n${entries}`;
  expect(await merged('CHANGELOG.md', [null, log('- b\n'), log('- c\n')])).toBe(log('- b\n- c\n'));
});

const ADDED = ['a\n', 'a\nb\n', 'a\nc\n'];

test.each([
  ['a line that both change', 'CHANGELOG.md', ['a\n', 'b\n', 'c\n']],
  ['a line that one changes where the other adds', 'CHANGELOG.md', ['a\n', 'b\n', 'a\nc\n']],
  ['a file that one deletes', 'CHANGELOG.md', ['a\n', null, 'a\nc\n']],
  ['a binary file', 'NEWS', ['\0\n', '\0\nb\n', '\0\nc\n']],
  ['code', 'index.js', ADDED],
  ['a command with the name of prose', 'bin/todo', ADDED],
  ['an executable', 'TODO', ADDED.map((text) => ({ content: Buffer.from(text), mode: '100755' }))],
  ['a script', 'NOTES', ADDED.map((text) => `#!/bin/sh\n${text}`)],
  ['a page that both make', 'docs/api.md', [null, '# API\n\n- Get\n', '# API\n\n- Put\n']],
  ['an empty page that both fill', 'docs/api.md', ['', 'Get\n', 'Put\n']],
  ['a log that both start in their own way', 'NEWS.md', [null, '# News\n- a\n', '# Log\n- b\n']],
  ['an entry that two releases claim', 'NEWS.md', ['- a\n', '## 1\n- a\n', '## 2\n- a\n']],
  [
    'an entry that would land under an underlined heading',
    'CHANGES.rst',
    ['- a\n', '- a\n- b\n\nFixed\n-----\n\n- c\n', '- a\n- d\n'],
  ],
  [
    'an entry that would land under a label',
    'NEWS',
    ['Added:\n- a\n', 'Added:\n- a\n- b\nFixed:\n- c\n', 'Added:\n- a\n- d\n'],
  ],
  ['a list of packages', 'requirements.txt', ADDED],
  ['prose that the project does not let git merge', 'NEWS', ADDED, { main: 'NEWS -merge' }],
  [
    "code that only the issue's branch calls a union",
    'index.js',
    ADDED,
    { branch: '* merge=union' },
  ],
])('%s stays a conflict', async (_, path, sides, attributes = {}) => {
  expect(await merged(path, sides, attributes)).toBeUndefined();
});

test.each(['NEWS', 'ChangeLog', 'todo.txt'])('%s is prose', async (path) => {
  expect(await merged(path, ADDED)).toBe('a\nb\nc\n');
});

test("the default branch's merge=union holds for any file", async () => {
  expect(await merged('src/list.js', ADDED, { main: '*.js merge=union' })).toBe('a\nb\nc\n');
});
