import { expect, test } from '@jest/globals';
import { manifestsOf } from '../../src/project/manifests.js';
import { Git } from '../../src/support/git/git.js';
import { Sandbox } from '../helpers/sandbox.js';

test("a commit's manifests are the same whichever commit was asked about before", async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  const git = new Git(box.context(), box.path('app'));
  const commit = (files) => (box.commit('app', files), box.git('app', 'rev-parse', 'HEAD'));
  const first = commit({ 'package.json': '{}', 'a/go.mod': 'module a', 'not-go.mod': '' });
  box.git('app', 'mv', 'a', 'b');
  const second = commit({ 'package.json': '{ }', 'c/.gitattributes': '' });
  const lost = commit({ Gemfile: '' });

  expect(await manifestsOf(git, first)).toEqual(['a/go.mod', 'package.json']);
  expect(await manifestsOf(git, second)).toEqual(['b/go.mod', 'c/.gitattributes', 'package.json']);
  expect(await manifestsOf(git, lost)).toContain('Gemfile');

  box.git('app', 'reset', '-q', '--hard', second);
  box.git('app', 'reflog', 'expire', '--expire=now', '--all');
  box.git('app', 'gc', '-q', '--prune=now');
  expect(await manifestsOf(git, first)).toEqual(['a/go.mod', 'package.json']);
});
