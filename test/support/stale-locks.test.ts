import { renameSync, symlinkSync, utimesSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Git } from '../../src/support/git/git.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';

// Older than any git that runs on this machine.
const YEAR = 365 * 24 * 3600;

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
  ['a file URL', '--porcelain', (box) => `file://${box.path('far')}`],
])('a push to %s clears the locks that a power cut left there', async (_, flag, urlIn) => {
  const { box, lock, push } = repos();
  for (const name of ['refs/heads/main', 'refs/claims/gone', 'packed-refs'])
    lock(`far.git/${name}.lock`, YEAR);
  expect(await push(flag, urlIn(box), 'main', ':refs/claims/gone')).toBe(true);
  expect(box.git('far.git', 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
});

test.concurrent('it leaves the lock of a git that is slow', async () => {
  const { box, push } = repos();
  const hook = `#!/bin/sh\n: >'${box.path('held')}'\nwhile [ ! -e '${box.path('go')}' ] && [ -d '${box.dir}' ]; do sleep 0.2; done`;
  box.write('far.git/hooks/reference-transaction', hook, 0o755);
  const slow = box.spawn('git', ['update-ref', 'refs/heads/main', 'refs/claims/gone'], {
    cwd: 'far.git',
  });
  await waitFor('its hook', () => box.exists('held'));
  box.write('far.git/hooks/off', '#!/bin/sh\n', 0o755);
  renameSync(box.path('far.git/hooks/off'), box.path('far.git/hooks/reference-transaction'));
  await delay(31_000);
  expect(await push(box.path('far.git'), 'main')).toBe(false);
  box.write('go', '');
  expect((await slow.done).code).toBe(0);
});

test('it leaves a young lock, and one that is no ref of that repo', async () => {
  const { box, lock, push } = repos();
  lock('far.git/refs/heads/main.lock', -600);
  expect(await push(box.path('far.git'), 'main')).toBe(false);

  const others = ['far.git/index.lock', 'near/.git/refs/heads/x.lock'];
  const lines = others.map((path) => `echo "Unable to create '${box.path(path)}': File exists."`);
  for (const path of others) lock(path, YEAR);
  box.write('far.git/hooks/pre-receive', `#!/bin/sh\n${lines.join('\n')}\nexit 1`, 0o755);
  expect(await push(box.path('far.git'), 'main:other')).toBe(false);
  expect([...others, 'far.git/refs/heads/main.lock'].filter((it) => !box.exists(it))).toEqual([]);
});
