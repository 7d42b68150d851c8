import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { diffOf } from '../../src/console/diff.js';
import { Git } from '../../src/support/git/git.js';
import { maskOf } from '../../src/support/mask.js';
import { Sandbox } from '../helpers/sandbox.js';

async function changeOf(before, after, prepare = (box) => box) {
  const box = new Sandbox();
  box.git('.', 'init', '-q', 'app');
  box.commit('app', before);
  prepare(box);
  box.commit('app', after);
  return diffOf(
    { git: new Git(box.context(), box.path('app')), from: 'HEAD^', to: 'HEAD' },
    maskOf({}),
  );
}

const linesOf = ({ hunks }) =>
  hunks.flatMap(({ lines }) => lines.map(({ sign, text }) => sign + text));

test("no file's name or lines can pass for another's", async () => {
  const forged = [
    '++ b/other',
    '@@ -1 +1 @@',
    'diff --git a/x b/x',
    'a\u2028diff --git a/y b/y',
    '\\ No',
    '',
  ];
  const { files } = await changeOf(
    { 'a.sql': '-- a/old\nkept', link: 'text\n', 'run.sh': 'x\n', moved: 'the same\n' },
    {
      'a.sql': `${forged.join('\n')}\nkept\n`,
      'b "c"\n*.txt': 'odd\r\n',
      'z.png': '\0',
      there: 'the same\n',
    },
    (box) => {
      for (const name of ['link', 'moved']) rmSync(box.path('app', name));
      symlinkSync('/etc/passwd', box.path('app/link'));
      chmodSync(box.path('app/run.sh'), 0o755);
    },
  );
  expect(files.map((file) => [file.from, file.path, file.marks, linesOf(file)])).toEqual([
    [undefined, 'a.sql', [], ['--- a/old', '-kept', ...forged.map((line) => `+${line}`), '+kept']],
    [undefined, 'b "c"\n*.txt', ['new'], ['+odd']],
    [undefined, 'link', ['link'], ['-text', '+/etc/passwd']],
    [undefined, 'run.sh', ['executable'], []],
    ['moved', 'there', [], []],
    [undefined, 'z.png', ['new', 'binary'], []],
  ]);
});

test('a huge file is named, and hides no other', async () => {
  const many = Array.from({ length: 300 }, (_, index) => [`many/${index}`, `${index}\n`]);
  const { files, leftOut } = await changeOf(
    { README: '' },
    {
      a: 'line\n'.repeat(50_000),
      b: 'x'.repeat(400_000),
      c: 'small\n',
      ...Object.fromEntries(many),
    },
  );
  expect(files.slice(0, 3).map((file) => [file.path, file.isTooLarge, linesOf(file)])).toEqual([
    ['a', true, []],
    ['b', true, []],
    ['c', undefined, ['+small']],
  ]);
  expect(leftOut).toBe(3);
});
