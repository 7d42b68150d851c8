import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { handBack } from '../../src/project/hand-back.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from '../project/project.js';
import { Rig } from './rig.js';

const BRANCH = 'botminter/issue-1';
const SAVE = 'git add -A; git commit -qm Work';

/** A project whose issue's branch and main have each changed clash.txt, and a real checkout of it. */
const project = (async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  box.commit('app', { 'clash.txt': 'first\n', '.gitignore': '*.log\n' });
  box.git('app', 'checkout', '-qb', BRANCH);
  box.commit('app', { 'clash.txt': 'issue\n', 'earlier.txt': 'earlier\n' });
  box.git('app', 'checkout', '-q', 'main');
  box.commit('app', { 'clash.txt': 'main\n' });
  const repo = projectRepo(box, box.path('app'));
  const branches = await repo.branches();
  const from = { start: branches.of(1), base: branches.main };
  await repo.fetch(from.start, from.base);
  const checkout = checkoutOf(box, repo);
  return { box, repo, from, checkout };
})();

/** Has an agent run `script` in a fresh checkout. `inspect` runs between it and the hand-back. */
async function after(script, inspect = () => undefined) {
  const { box, repo, from, checkout } = await project;
  await checkout.layOut(from);
  const sh = (text) =>
    execFileSync('sh', ['-c', `{ ${text}\n} 2>/dev/null; true`], {
      cwd: checkout.dir,
      env: box.env,
    }).toString();
  sh(`rm -rf ../beside; ${script}`);
  const seen = inspect(sh);
  const {
    commit = from.start.commit,
    strays,
    refusal,
  } = await handBack(repo, checkout, from, 'Work');
  const git = (...args) => box.git(repo.git.dir, ...args);
  expect(await repo.contains(commit, from.start.commit)).toBe(true);
  expect(git('ls-tree', '-r', commit)).not.toContain('160000');
  expect(git('show', `${commit}:clash.txt`)).not.toContain('<<<<<<<');
  const filesOf = (id) => git('ls-tree', '-r', '--name-only', id).split('\n');
  return {
    seen,
    files: filesOf(commit),
    rescued: strays.flatMap((stray) => filesOf(stray.commit)),
    problems: [refusal, ...strays.map(({ problem }) => problem)].filter(Boolean).join('\n'),
  };
}

test.each([
  ['a nested repo', 'mkdir web; cd web; git init -q; echo a >a', 'web/a'],
  [
    'a nested repo that it committed',
    `git init -q web; cd web; echo a >a; ${SAVE}; cd ..; ${SAVE}`,
    'web/a',
  ],
  [
    'a nested repo whose .git it deleted too late',
    `git init -q web; cd web; echo a >a; ${SAVE}; cd ..; git add -A; rm -rf web/.git; ${SAVE}`,
    'web/a',
  ],
  ['repos in repos', 'git init -q web; git init -q web/in; echo a >web/in/a', 'web/in/a'],
  ['a stash', 'echo a >a; git stash -qu', 'a'],
  [
    'a branch that it then left',
    `git checkout -qb x; echo a >a; ${SAVE}; git checkout -q ${BRANCH}`,
    'a',
  ],
  ['a detached HEAD', `git checkout -q --detach; echo a >a; ${SAVE}`, 'a'],
  ['a branch from an older commit', 'git checkout -qb x HEAD~; echo a >a', 'a'],
  ['a worktree inside', 'git worktree add -q wt; echo a >wt/a', 'a'],
  [
    'a worktree beside',
    `git worktree add -q ../beside; cd ../beside; echo a >a; ${SAVE}; echo b >b`,
    'b',
  ],
  ['a file that only its own rules ignore', 'echo a >.git/info/exclude; echo a >a', 'a'],
  [
    'a commit, beside a backup of it',
    `echo a >a; ${SAVE}; git branch backup; git commit -q --amend -m New`,
    'a',
  ],
  [
    'a conflict that it fixed and did not add',
    'git merge origin/base; echo both >clash.txt; echo a >a',
    'a',
  ],
  [
    'a commit, under a broken index',
    `git checkout -qb x; echo a >a; ${SAVE}; git checkout -q -; echo junk >.git/index`,
    'a',
  ],
])("work in %s reaches the issue's branch", async (_, script, file) => {
  const { files, problems } = await after(script);
  expect([files, problems]).toEqual([expect.arrayContaining([file, 'earlier.txt']), '']);
});

test.each([
  [
    'an unresolved merge',
    'git merge origin/base; echo a >a',
    /clash\.txt have unresolved conflicts/,
  ],
  [
    'markers that it committed',
    `git merge origin/base; echo a >a; ${SAVE}`,
    /clash\.txt hold conflict markers/,
  ],
  [
    'half a rebase',
    'git rebase origin/base; git checkout --theirs .; git add -A; echo a >a',
    /rebase was left half done/,
  ],
  [
    'a branch that conflicts',
    'git checkout -qb x origin/base; echo a >a',
    /branch x is not on .*clash\.txt/,
  ],
  ['a stash beside other work', 'echo a >a; git stash -qu; echo b >b', /a stash is not on/],
  [
    'a submodule',
    'echo a >a; git -c protocol.file.allow=always submodule add "$PWD" sub',
    /sub would be a new submodule/,
  ],
])('work with %s is rescued, and the reason names it', async (_, script, problem) => {
  const { files, rescued, problems } = await after(script);
  expect([files.includes('a'), rescued.includes('a')]).toEqual([false, true]);
  expect(problems).toMatch(problem);
});

test.each([['left it'], ['committed it']])(
  'build output is named and left out, where the agent %s',
  async (how) => {
    const build = 'mkdir -p out/js; for n in $(seq 30); do yes $n | head -c 50000 >out/js/$n; done';
    const { files, problems } = await after(
      `echo a >a; ${build}; ${how === 'left it' ? '' : SAVE}`,
    );
    expect(files).toEqual(['.gitignore', 'a', 'clash.txt', 'earlier.txt']);
    expect(problems).toMatch(/over the limit of 1 MB, so out\/js\/.* was not kept/);
  },
);

test('build output is refused also where it is all that the agent made', async () => {
  expect((await after('head -c 2000000 /dev/zero >big')).problems).toContain('big was not kept');
});

test('whatever git commands an agent plays, every file that it left in reach is kept', async () => {
  const moves = [
    ...['echo $n >made-$n', 'echo $n >made-$n', 'echo $n >made-$n.log', SAVE, SAVE],
    ...['git checkout -b b$n', 'git checkout -b b$n origin/base', `git checkout ${BRANCH}`],
    ...['git checkout --detach', 'git stash -u', 'git stash', 'git stash pop', 'git reset HEAD~'],
    ...[
      'git reset --hard',
      'git rebase origin/base',
      'git merge origin/base',
      'git commit --amend -m New',
    ],
    ...['git init -q n$n; echo $n >n$n/made-$n', 'git worktree add w$n && echo $n >w$n/made-$n'],
  ];
  const inReach = (sh) =>
    sh(`find . -name .git -prune -o -type f -print
      for tip in HEAD $(git for-each-ref --format='%(objectname)' refs/heads) $(git stash list --format='%H %H^3'); do
        git ls-tree -r --name-only $tip; done`).match(/made-\d+$/gm) ?? [];
  const plays = fc.array(fc.constantFrom(...moves), { minLength: 4, maxLength: 12, size: 'max' });
  await fc.assert(
    fc.asyncProperty(plays, async (play) => {
      const script = play.map((move, n) => `n=${n}; ${move}`).join('\n');
      const { seen, files, rescued } = await after(script, inReach);
      const kept = [...files, ...rescued].map((path) => path.split('/').at(-1));
      expect(seen.filter((file) => !kept.includes(file))).toEqual([]);
    }),
    { seed: 13, numRuns: Number(process.env.HAND_BACK_RUNS ?? 40) },
  );
}, 600_000);

test('a rescue fails the attempt, and the next hat has the rescue branch, on any member', async () => {
  const rig = new Rig();
  await rig.file('story', 'build');
  const [first, second] = [rig.member('dev-1'), rig.member('dev-2')];
  await first.begin();
  await first.end('cd code/app; echo a >a; git stash -qu; echo b >b; emit done');
  const [, rescued] = /a stash is not on[^]*(botminter\/rescued\/[\w-]+)[^]*Attempt 1\/3/.exec(
    await rig.lastComment(1),
  );
  expect((await second.begin()).prompt).toContain(rescued);
  await second.end(`git -C code/app merge -q --no-edit ${rescued}; emit done`);
  expect([rig.show(`${BRANCH}:a`), rig.show(`${BRANCH}:b`), (await rig.issue(1)).status]).toEqual([
    'a',
    'b',
    'accept',
  ]);
});
