import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from '@jest/globals';
import { Git } from '../../src/support/git/git.js';
import { GitObjects } from '../../src/support/git/objects.js';
import { Sandbox } from '../helpers/sandbox.js';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

function heapMb() {
  collect();
  return process.memoryUsage().heapUsed / 1e6;
}

test('a file that is kept from a listing does not keep the listing in memory', async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-q', '--bare', 'repo.git');
  const objects = new GitObjects(new Git(box.context(), box.path('repo.git')));
  const paths = Array.from({ length: 500 }, (_, index) => `${'long/'.repeat(200)}${index}.md`);
  const files = new Map(paths.map((path) => [path, '']));
  const commit = await objects.write(undefined, { message: 'Add', files });

  const before = heapMb();
  const kept = [];
  while (kept.length < 40) kept.push((await objects.list(commit))[0]);
  // The forty listings have 21 MB.
  expect(heapMb() - before).toBeLessThan(10);
  expect(kept.at(-1).path).toBe(paths[0]);
});
