import { expect, test } from '@jest/globals';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { Sandbox } from '../helpers/sandbox.js';
import { projectRepo } from './project.js';

test('a project or a home that is a shallow clone is refused at its first fetch, until that is cured', async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'whole');
  for (const text of ['one', 'two']) box.commit('whole', { 'a.txt': text });
  box.git('.', 'clone', '-q', '--depth=1', `file://${box.path('whole')}`, 'part');
  const url = box.path('part');
  const repo = projectRepo(box, url);
  const { main } = await repo.branches();
  const home = { url, branch: 'main', isRemote: false };
  const clone = await HomeClone.open(box.context(), { dir: url, home });

  const cure = /part\) is a shallow clone.*git fetch --unshallow/;
  await expect(repo.fetch(main)).rejects.toThrow(cure);
  await expect(clone.refresh()).rejects.toThrow(cure);

  box.git('part', 'fetch', '-q', '--unshallow');
  await Promise.all([repo.fetch(main), clone.refresh()]);
  for (const { git } of [repo, clone])
    expect(await git.run(['rev-list', '--count', main.commit])).toBe('2');
});
