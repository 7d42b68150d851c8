import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { Checkout } from '../../src/project/checkout.js';
import { handBack } from '../../src/project/hand-back.js';
import { ProjectSetup } from '../../src/project/project-setup.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from './project.js';

const BRANCH = 'botminter/issue-1';
const SAVE = 'git add -A; git commit -qm Work';
const fence = (text) => `\`\`\`text\n${text}\`\`\`\n`;
const MARKERS = '<<<<<<< HEAD\nyours\n=======\ntheirs\n>>>>>>> origin/main\n';

/** A project on `trunk` with a commit for each of `history`. The branch starts at the last. */
async function project(history, config = {}) {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'trunk', 'app');
  const repo = projectRepo(box, box.path('app'), config);
  const advance = async (files) => {
    // Only these, so that git converts no other.
    for (const [path, text] of Object.entries(files)) box.write(`app/${path}`, text);
    box.git('app', 'add', ...Object.keys(files));
    box.git('app', 'commit', '-qm', 'Edit');
    const { main } = await repo.branches();
    await repo.fetch(main);
    return { start: { branch: BRANCH, commit: main.commit }, base: main, main };
  };
  let from;
  for (const files of history) from = await advance(files);
  const checkout = checkoutOf(box, repo);
  const sh = (script, cwd = checkout.dir) =>
    execFileSync('sh', ['-ec', script], { cwd, env: box.env, stdio: 'pipe' }).toString();
  /** What is handed back after an agent has run `script`. */
  const after = async (script, at = from) => {
    await checkout.layOut(at);
    sh(script);
    const { commit, strays } = await handBack(repo, checkout, at, 'Work');
    const changed = commit && box.git(repo.git.dir, 'diff', '--name-only', at.start.commit, commit);
    return { changed, problems: strays.map(({ problem }) => problem).join() };
  };
  return { box, repo, from, checkout, sh, after, advance };
}

test('the default branch has its own name, and a look at it is no work', async () => {
  const { from, sh, after, advance } = await project([{ a: '1' }]);
  const { main } = await advance({ b: '1' });
  const inEpic = { ...from, base: { ...from.base, branch: 'botminter/issue-9' }, main };
  expect(await after(`echo 2 >a; ${SAVE}`, inEpic)).toEqual({ changed: 'a', problems: '' });
  expect(sh('git diff --name-only trunk...HEAD; git symbolic-ref refs/remotes/origin/HEAD')).toBe(
    'a\nrefs/remotes/origin/trunk\n',
  );
  expect(await after('git checkout trunk', inEpic)).toEqual({ problems: '' });
  expect(await after(`git checkout trunk; echo 2 >a; ${SAVE}; git checkout -`)).toEqual({
    changed: 'a',
    problems: '',
  });
});

test("in a person's clone the default branch moves on, unless they have committed to it", async () => {
  const { box, repo, from, sh, advance } = await project([{ a: '1' }]);
  const own = new Checkout(repo, { root: box.path('own'), dir: box.path('own/app') });
  await own.layOut(from);
  await own.layOut(await advance({ a: '2' }));
  expect(sh(`git checkout trunk >&2; cat a; printf mine >a; ${SAVE}`, own.dir)).toBe('2');
  await own.layOut(await advance({ a: '3' }));
  expect(sh('git show trunk:a origin/trunk:a', own.dir)).toBe('mine3');
});

test.each([
  [
    'core.hooksPath',
    `mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; cp hook .husky/_/pre-commit
    git config core.hooksPath .husky/_`,
  ],
  ['a link in .git/hooks', 'ln -s ../../hook .git/hooks/pre-commit'],
])(
  "hooks that setup installs by %s run for every hat, and a hat's own for none",
  async (_, setup) => {
    const config = { setup: [setup], setup_inputs: ['hook'] };
    const { box, repo, checkout, sh, advance } = await project([{ a: '1' }], config);
    box.write('app/hook', '', 0o755);
    const from = await advance({ hook: '#!/bin/sh\necho hooked\n' });
    const setUp = new ProjectSetup(repo, checkout, box.path('setup.json'));
    const seen = [];
    for (const hat of ['first', 'second']) {
      await setUp.layOut(from, async () => void seen.push(`setup${sh(setup)}`));
      seen.push(sh(`git commit -q --allow-empty -m ${hat} 2>&1; git config core.hooksPath mine`));
    }
    expect(seen).toEqual(['setup', 'hooked\n', 'hooked\n']);
  },
);

test('a file that git would convert is left alone, unless the hat means to change it', async () => {
  const { after } = await project([
    { 'crlf.txt': 'a\r\nb\r\n', 'mixed.bat': 'a\r\nb\n' },
    { '.gitattributes': '*.txt text eol=lf\n*.bat text eol=crlf\n' },
  ]);
  const changed = async (script) => (await after(script)).changed;
  expect(await changed(`test -z "$(git status -s)"; echo a >a; ${SAVE}`)).toBe('a');
  expect(await changed('touch crlf.txt')).toBeUndefined();
  expect(await changed('touch crlf.txt; echo a >a')).toBe('a');
  expect(await changed('echo c >>crlf.txt')).toBe('crlf.txt');
  expect(await changed('git add --renormalize .')).toBe('crlf.txt\nmixed.bat');
});

test('conflict markers may be shown in a code fence, or declared, and left nowhere', async () => {
  const { box, from, after, advance } = await project([{ 'guide.md': fence('npm test\n') }]);
  const append = (text, path) => `cat ${box.write('text', text)} >>${path}`;
  for (const text of [fence(MARKERS), `~~~\n${MARKERS}~~~\n`]) {
    expect(await after(append(text, 'guide.md'))).toEqual({ changed: 'guide.md', problems: '' });
  }
  const declare = 'echo "input conflict-marker-size=32" >.gitattributes';
  expect((await after(`${declare}; ${append(MARKERS, 'input')}`)).problems).toBe('');

  const refusal = /^guide\.md hold conflict markers.*conflict-marker-size/;
  expect((await after(append(MARKERS, 'guide.md'))).problems).toMatch(refusal);
  const { main } = await advance({ 'guide.md': fence('yarn test\n') });
  const merge = `perl -pi -e s/npm/bun/ guide.md; ${SAVE}; ! git merge trunk; ${SAVE}`;
  expect((await after(merge, { ...from, base: main, main })).problems).toMatch(refusal);
});
