import { expect, test } from '@jest/globals';
import { mergeKeepingBoth } from '../../../src/member/code/keep-both.js';
import { GitObjects } from '../../../src/support/git/objects.js';
import { ensureBare } from '../../../src/support/git/repos.js';
import { Sandbox } from '../../helpers/sandbox.js';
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
  ['in a new file', [null, '# Log\n\n- b\n', '# Log\n\n- c\n'], '# Log\n\n- b\n- c\n'],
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

const ADDED = ['a\n', 'a\nb\n', 'a\nc\n'];

test.each([
  ['a line that both change', 'CHANGELOG.md', ['a\n', 'b\n', 'c\n']],
  ['a line that one changes where the other adds', 'CHANGELOG.md', ['a\n', 'b\n', 'a\nc\n']],
  ['a file that one deletes', 'CHANGELOG.md', ['a\n', null, 'a\nc\n']],
  ['a binary file', 'NEWS', ['\0\n', '\0\nb\n', '\0\nc\n']],
  ['code', 'index.js', ADDED],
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

test("the default branch's merge=union holds for any file", async () => {
  expect(await merged('src/list.js', ADDED, { main: '*.js merge=union' })).toBe('a\nb\nc\n');
});
