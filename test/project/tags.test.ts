import { expect, test } from '@jest/globals';
import { handBack } from '../../src/project/hand-back.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from './project.js';

test("a checkout has the project's tags, and they are no work of its hat's", async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  box.commit('app', { 'a.txt': 'one\n' });
  box.git('app', 'tag', '-am', 'One', 'v1.0');
  box.git('app', 'tag', 'old');
  box.git('app', 'checkout', '-qb', 'stable');
  box.commit('app', { 'fix.txt': 'a fix that main lacks\n' });
  box.git('app', 'tag', '-am', 'Fix', 'v1.0.1');
  box.git('app', 'checkout', '-q', 'main');
  const repo = projectRepo(box, box.path('app'));
  const checkout = checkoutOf(box, repo);
  const layOut = async () => {
    const { main } = await repo.branches();
    await repo.fetch(main);
    const from = { start: { ...main, branch: 'botminter/issue-1' }, base: main };
    await checkout.layOut(from);
    return from;
  };

  const from = await layOut();
  expect(box.git('job/app', 'describe')).toBe('v1.0');
  expect(await handBack(repo, checkout, from, 'Work')).toEqual({ strays: [] });

  // Another slot's job learns that a tag is gone, while this hat still has it.
  box.git('app', 'tag', '-d', 'v1.0.1');
  await repo.tags.at({ ...from.base, commit: 'moved' });
  expect(await handBack(repo, checkout, from, 'Work')).toEqual({ strays: [] });

  box.git('app', 'tag', '-d', 'old');
  box.commit('app', { 'a.txt': 'two\n' });
  box.git('app', 'tag', 'old/new');
  await layOut();
  expect(box.git('job/app', 'tag').split('\n')).toEqual(['old/new', 'v1.0']);
  expect(box.git('job/app', 'describe')).toMatch(/^v1\.0-1-g/);
});
