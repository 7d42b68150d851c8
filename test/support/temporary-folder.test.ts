import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { makeTemporaryFolder, removeAbandonedFolders } from '../../src/support/temporary-folder.js';
import { Sandbox } from '../helpers/sandbox.js';

test("only a dead process's own temporary folders are removed", async () => {
  const box = new Sandbox();
  const ended = box.spawn('true', []);
  await ended.done;
  const live = await makeTemporaryFolder();
  const dead = live.replace(`-${process.pid}-`, `-${ended.child.pid}-`);
  const foreign = dead.replace(/-\w{6}(-\d+-\w{6})$/, '-other0$1');
  const link = dead.replace(/\w{6}$/, 'linked');
  for (const dir of [dead, foreign]) mkdirSync(`${dir}/inner`, { recursive: true });
  symlinkSync(box.dir, link);
  await removeAbandonedFolders();
  const left = [live, dead, foreign, `${link}/home`].map((path) => existsSync(path));
  for (const path of [live, dead, foreign, link]) rmSync(path, { recursive: true, force: true });
  expect(left).toEqual([true, false, true, true]);
});
