import { chmodSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { OwnClone } from '../../src/operator/own-clone.js';
import { Sandbox } from '../helpers/sandbox.js';

const BRANCH = 'botminter/issue-1';

/** A person's clone `own` on main, whose copy of the branch is one commit behind. */
function clones() {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', '--template=', 'app');
  box.commit('app', { '.gitignore': '.env\n' });
  box.git('.', 'clone', '-q', '--template=', 'app', 'own');
  box.git('own', 'branch', BRANCH);
  box.git('app', 'switch', '-qc', BRANCH);
  box.commit('app', { '.gitignore': '', '.env': 'theirs\n', 'new.txt': 'theirs\n' });
  const tipOf = (branch) => ({ branch, commit: box.git('app', 'rev-parse', branch) });
  const url = box.path('app');
  const repo = { url, git: { dir: url }, project: { name: 'app' }, fetch: async () => undefined };
  const take = async () =>
    (await OwnClone.open(box.context(), repo, box.path('own'))).checkOut(
      tipOf(BRANCH),
      tipOf('main'),
    );
  return { box, take };
}

test("a branch that is behind is brought up to date, and runs none of the clone's hooks", async () => {
  const { box, take } = clones();
  box.git('own', 'config', 'core.hooksPath', box.path('hooks'));
  for (const hook of ['post-checkout', 'post-merge'])
    chmodSync(box.write(`hooks/${hook}`, `#!/bin/sh\ntouch ${box.path('ran')}\n`), 0o755);
  expect(await take()).toBeUndefined();
  expect(box.git('own', 'branch', '--show-current')).toBe(BRANCH);
  expect([box.read('own/new.txt'), box.exists('ran')]).toEqual(['theirs\n', false]);
});

test.each(['.env', 'new.txt'])("a person's own %s is not overwritten", async (file) => {
  const { box, take } = clones();
  box.write(`own/${file}`, 'mine\n');
  expect(await take()).toContain(`git merge origin/${BRANCH}`);
  expect(box.read(`own/${file}`)).toBe('mine\n');
});

test('a commit that only HEAD holds is not left behind', async () => {
  const { box, take } = clones();
  box.git('own', 'switch', '-q', '--detach');
  box.commit('own', { 'mine.txt': 'mine\n' });
  expect(await take()).toContain('It is on no branch');
  expect(box.exists('own/mine.txt')).toBe(true);
});

test('the branch is not moved under another worktree', async () => {
  const { box, take } = clones();
  box.git('own', 'worktree', 'add', '-q', '../other', BRANCH);
  expect(await take()).toContain(box.path('other'));
  expect(box.git('other', 'status', '--porcelain')).toBe('');
});
