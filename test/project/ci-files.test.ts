import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { ciChanges } from '../../src/project/ci-files.js';
import { handBack } from '../../src/project/hand-back.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from './project.js';

const CI = '.github/workflows/ci.yml';
const SAVE = 'git add -A; git commit -qm Work';
const workflow = (name, last) =>
  `name: ${name}\n\n\n- uses: './tools/lint/' # ours\n- uses: ./\n\n${last}\n`;

/** The branch and main have each changed one end of the workflow. */
const project = (async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  box.commit('app', {
    [CI]: workflow('a', 'z'),
    '.gitlab-ci.yml': "include:\n- local: '/ci/a.yml'\n- 'jobs/*.yml'\nscript:\n- lint ci/b.yml",
    'jobs/all.yml': 'include: [/z/deep.yml]',
  });
  box.git('app', 'checkout', '-qb', 'botminter/issue-1');
  box.commit('app', { [CI]: workflow('approved', 'z') });
  box.git('app', 'checkout', '-q', 'main');
  box.commit('app', { [CI]: workflow('a', 'main'), '.github/workflows/new.yml': 'new' });
  const repo = projectRepo(box, box.path('app'));
  const branches = await repo.branches();
  const from = { start: branches.of(1), base: branches.main };
  await repo.fetch(from.start, from.base);
  return { box, repo, from, checkout: checkoutOf(box, repo) };
})();

async function after(script) {
  const { box, repo, from, checkout } = await project;
  await checkout.layOut(from);
  execFileSync('sh', ['-ec', script], { cwd: checkout.dir, env: box.env, stdio: 'pipe' });
  const { commit } = await handBack(repo, checkout, from, 'Work');
  const git = (...args) => box.git(repo.git.dir, ...args);
  return { git, commit, from, paths: await ciChanges(repo, from, commit) };
}

test("CI's own files are told from others", async () => {
  const own = [
    ...['.circleci/config.yml', '.forgejo/workflows/a.yml', '.github/actions/a/run.sh', CI],
    ...['.travis.yml', 'a/Jenkinsfile', 'a/action.yaml', 'ci/a.yml', 'jobs/new.yml'],
    ...['tools/lint/run.sh', 'z/deep.yml'],
  ];
  const others = ['.github/CODEOWNERS', 'ci/b.yml', 'src/a.js', 'tools/linter.sh'];
  const write = `for file in ${[...own, ...others].join(' ')}; do mkdir -p $(dirname $file); echo x >$file; done`;
  expect((await after(write)).paths).toEqual(own);
});

test.each([
  ['merges its base', 'git merge -q --no-edit origin/base; echo a >a', []],
  ['edits one in that merge', `git merge -q --no-commit origin/base; echo x >>${CI}`, [CI]],
  ['deletes one', `rm ${CI}`, [CI]],
])('a hat that %s', async (_, script, paths) => {
  expect((await after(script)).paths).toEqual(paths);
});

test('a version that only a commit on the way has is never pushed', async () => {
  const { git, commit, from, paths } = await after(
    `echo UNSEEN >>${CI}; ${SAVE}; git revert --no-edit HEAD; git merge --no-edit origin/base; echo a >a`,
  );
  expect([paths, git('show', `${commit}:a`)]).toEqual([[], 'a']);
  expect(git('log', '--patch', commit)).not.toContain('UNSEEN');
  expect(git('rev-parse', `${commit}^@`)).toBe(`${from.start.commit}\n${from.base.commit}`);
});
