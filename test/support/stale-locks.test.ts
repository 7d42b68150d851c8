import { symlinkSync, utimesSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Git } from '../../src/support/git/git.js';
import { Sandbox } from '../helpers/sandbox.js';

/** A repo with a commit, and `far.git` with the ref `gone`. */
function repos() {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'near');
  box.git('.', 'init', '-qb', 'main', '--bare', 'far.git');
  box.commit('near', { 'a.txt': 'a' });
  box.git('near', 'push', '-q', '../far.git', 'main:refs/claims/gone');
  symlinkSync('far.git', box.path('link.git'));
  const lock = (path, seconds) => {
    const at = Date.now() / 1000 - seconds;
    utimesSync(box.write(path, ''), at, at);
  };
  const git = new Git(box.context(), box.path('near'));
  return { box, lock, push: async (...args) => (await git.attempt(['push', ...args])).ok };
}

test.concurrent.each([
  ['a path', '--quiet', (box) => box.path('link.git')],
  ['a file URL', '--porcelain', (box) => `file://${box.path('far.git')}`],
])('a push to %s clears the locks that a power cut left there', async (_, flag, urlIn) => {
  const { box, lock, push } = repos();
  for (const name of ['refs/heads/main', 'refs/claims/gone', 'packed-refs'])
    lock(`far.git/${name}.lock`, 60);
  expect(await push(flag, urlIn(box), 'main', ':refs/claims/gone')).toBe(true);
  expect(box.git('far.git', 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
});

test('it leaves a young lock, and one that is no ref of that repo', async () => {
  const { box, lock, push } = repos();
  lock('far.git/refs/heads/main.lock', -600);
  expect(await push(box.path('far.git'), 'main')).toBe(false);

  const others = ['far.git/index.lock', 'near/.git/refs/heads/x.lock'];
  const lines = others.map((path) => `echo "Unable to create '${box.path(path)}': File exists."`);
  for (const path of others) lock(path, 60);
  box.write('far.git/hooks/pre-receive', `#!/bin/sh\n${lines.join('\n')}\nexit 1`, 0o755);
  expect(await push(box.path('far.git'), 'main:other')).toBe(false);
  expect([...others, 'far.git/refs/heads/main.lock'].filter((it) => !box.exists(it))).toEqual([]);
});
