import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { handBack } from '../../src/project/hand-back.js';
import { Sandbox } from '../helpers/sandbox.js';
import { Rig } from '../job/rig.js';
import { checkoutOf, projectRepo } from './project.js';

const SAVE = 'git add -A; git commit -qm Work';
const env = {
  MODEL_API_KEY: 'sk-dummy-0123456789abcdef',
  APP_PRIVATE_KEY: 'BEGIN DUMMY\n0123456789abcdef\nEND DUMMY',
};

/** Gives the repo `app` a submodule `vendor/lib`, which has one of its own and a later commit. */
function addSubmodules(box) {
  const add = (repo, url, path) => {
    box.git(repo, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', url, path);
    box.commit(repo, {});
  };
  for (const name of ['lib', 'inner']) {
    box.git('.', 'init', '-qb', 'main', name);
    box.commit(name, { [`${name}.txt`]: '1\n' });
  }
  box.commit('lib', { 'tracked.log': '1\n' });
  box.commit('app', { '.gitignore': '__pycache__/\n*.log\n/build\n' });
  add('lib', '../inner', 'inner');
  add('app', '../lib', 'vendor/lib');
  box.commit('lib', { 'lib.txt': '2\n' });
  return box.git('lib', 'rev-parse', 'HEAD');
}

const project = (async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  const later = addSubmodules(box);
  const repo = projectRepo(box, box.path('app'), { env });
  const { main } = await repo.branches();
  await repo.fetch(main);
  const from = { start: { ...main, branch: 'botminter/issue-1' }, base: main, main };
  return {
    box,
    repo,
    from,
    later,
    checkout: checkoutOf(box, repo),
  };
})();

async function handBackAfter(script) {
  const { box, repo, from, checkout, later } = await project;
  await checkout.layOut(from);
  const files = ['lib.txt', 'inner/inner.txt'].map((path) =>
    box.read(`job/app/vendor/lib/${path}`),
  );
  expect([files, box.git(checkout.dir, 'status', '--short')]).toEqual([['1\n', '1\n'], '']);
  execFileSync('sh', ['-ec', script], {
    cwd: checkout.dir,
    env: { ...box.env, ...env, later },
    stdio: 'pipe',
  });
  return handBack(repo, checkout, from, 'Work');
}

async function after(script) {
  const { box, repo, from, later } = await project;
  const { commit = from.start.commit, strays } = await handBackAfter(script);
  const git = (...args) => box.git(repo.git.dir, ...args);
  const [before, now] = [from.start.commit, commit].map((id) =>
    git('rev-parse', `${id}:vendor/lib`),
  );
  return {
    at: now === before ? 'start' : now === later ? 'later' : now,
    problems: strays.map(({ problem }) => problem).join(),
    rescued: strays.map((stray) => git('show', stray.commit)).join(),
  };
}

test.each([
  ['edits it', 'echo mine >vendor/lib/new.txt'],
  ['edits one within it', 'echo mine >vendor/lib/inner/inner.txt'],
  ['makes a repo in it', 'cd vendor/lib; git init -q a; git init -q a/b; echo mine >a/b/new.txt'],
  ['commits in such a repo', `cd vendor/lib; git init -q a; cd a; echo mine >new.txt; ${SAVE}`],
  ['commits in it', `cd vendor/lib; echo mine >lib.txt; ${SAVE}; cd ../..; ${SAVE}`],
])(
  'where an agent %s, a submodule stays as it was and the change is rescued as a patch',
  async (_, script) => {
    expect(await after(script)).toEqual({
      at: 'start',
      problems: expect.stringMatching(/ask a person to apply vendor\/lib.*\.patch/),
      rescued: expect.stringContaining('++mine'),
    });
  },
);

const LITTER = `for dir in vendor/lib vendor/lib/new vendor/lib/inner; do
  mkdir -p $dir/__pycache__; echo litter | tee $dir/__pycache__/a.pyc >$dir/run.log
done`;

test('what only the project ignores in a submodule is no change to that', async () => {
  expect(await after(LITTER)).toEqual({ at: 'start', problems: '', rescued: '' });
});

test.each([
  ['a new file', 'echo mine >vendor/lib/new/mine.py'],
  ['a tracked file of an ignored name', 'echo mine >vendor/lib/tracked.log'],
  ['a name that is ignored only at the top', 'echo mine >vendor/lib/build'],
])('%s in a submodule is rescued without that litter', async (_, script) => {
  const { rescued } = await after(`${LITTER}; ${script}`);
  expect(rescued).toContain('++mine');
  expect(rescued).not.toContain('litter');
});

test("a rule that ignores a submodule's whole folder hides no work in it", async () => {
  const { rescued } = await after('echo vendor/ >.gitignore; echo mine >vendor/lib/new.txt');
  expect(rescued).toContain('++mine');
});

test.each([
  ['a binary file of a submodule', 'MODEL_API_KEY', 'vendor/lib/key.bin'],
  ['a binary file of a nested submodule', 'MODEL_API_KEY', 'vendor/lib/inner/key.bin'],
  ['several lines in a submodule', 'APP_PRIVATE_KEY', 'vendor/lib/key.pem'],
  ['several lines in the project', 'APP_PRIVATE_KEY', 'key.pem'],
])('the leak check finds a secret in %s', async (_, name, path) => {
  const { repo } = await project;
  const { commit, strays } = await handBackAfter(`printf '\\0%s' "$${name}" >${path}`);
  expect(await repo.leakIn(commit ?? strays[0].commit)).toBe(`the value of ${name}`);
});

test('the patch of a binary file gives back every byte', async () => {
  const { box, repo } = await project;
  const bytes = Buffer.from(Array.from({ length: 2000 }, (_, index) => (index * 7) % 256));
  const source = box.write('logo.png', bytes);
  const { strays } = await handBackAfter(
    `cp '${source}' vendor/lib; cp '${source}' vendor/lib/lib.txt`,
  );
  box.git('.', 'clone', '-q', 'lib', 'applied');
  box.git('applied', 'checkout', '-q', 'HEAD~');
  const input = await repo.git.bytes(['show', `${strays[0].commit}:vendor/lib.patch`]);
  execFileSync('git', ['apply'], { cwd: box.path('applied'), env: box.env, input, stdio: 'pipe' });
  for (const name of ['logo.png', 'lib.txt'])
    expect(readFileSync(box.path('applied', name))).toEqual(bytes);
});

test.each([
  ['in the submodule', 'cd vendor/lib; git fetch -q ../../../../lib; git checkout -q $later'],
  ['in the index only, as a merge does', 'git update-index --cacheinfo 160000,$later,vendor/lib'],
])('a submodule may be moved to a commit that its server has, %s', async (_, script) => {
  expect(await after(script)).toEqual({ at: 'later', problems: '', rescued: '' });
});

test.each([
  ['changes .gitmodules', 'sed -i s,../lib,../gone, .gitmodules', 'change or remove .gitmodules'],
  ['removes .gitmodules', 'rm .gitmodules', 'change or remove .gitmodules'],
  ['removes a submodule', 'rm -rf vendor/lib', 'remove the submodule vendor/lib'],
])('work that %s is rescued, with what to do', async (_, script, what) => {
  const { commit, strays } = await handBackAfter(`echo mine >a.txt; ${script}`);
  expect([commit, strays.map(({ problem }) => problem)]).toEqual([
    undefined,
    [expect.stringContaining(`Only a person may ${what}. Leave it as it is on origin/base`)],
  ]);
});

test('an edit in a submodule is rescued also where .gitmodules is gone', async () => {
  const { rescued } = await after('rm .gitmodules; echo mine >vendor/lib/new.txt');
  expect(rescued).toContain('++mine');
});

test("a submodule's commit that main does not name cannot have another repo fetched", async () => {
  const { box, repo, from, checkout } = await project;
  box.git('.', 'init', '-qb', 'main', 'private');
  box.commit('private', { 'secret.txt': 'Ours\n' });
  const pin = (name, path, target) => {
    const id = box.git(target, 'rev-parse', 'HEAD');
    box.git(name, 'update-index', '--add', '--cacheinfo', `160000,${id},${path}`);
    box.git(name, 'commit', '-qm', 'Pin');
  };
  for (const name of ['lib', 'app']) box.git(name, 'checkout', '-qb', 'theirs');
  box.git('lib', 'config', '-f', '.gitmodules', 'submodule.loot.path', 'loot');
  box.git('lib', 'config', '-f', '.gitmodules', 'submodule.loot.url', '../private');
  box.git('lib', 'add', '.gitmodules');
  pin('lib', 'loot', 'private');
  pin('app', 'vendor/lib', 'lib');
  const start = { ...from.start, commit: box.git('app', 'rev-parse', 'HEAD') };
  await repo.fetch(start);
  await checkout.layOut({ ...from, start });
  const has = (path) => box.exists(`job/app/vendor/lib/${path}`);
  expect([has('inner/inner.txt'), has('loot/secret.txt')]).toEqual([true, false]);
});

test("hats and checks have main's submodules, and a hat may merge a person's change to them", async () => {
  const rig = new Rig({ project: { checks: ['cat vendor/lib/inner/inner.txt'] } });
  addSubmodules(rig.box);
  rig.box.git('app', 'push', '-q', '../app.git', 'main');
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  await member.end('cd code/app; sed -i s,../lib,../gone, .gitmodules; emit done');
  expect(await rig.lastComment(1)).toMatch(/Only a person may change.*rescued.*Attempt 1\/3/);

  rig.box.git('app.git', 'branch', 'botminter/issue-1', 'main');
  rig.push('app', { 'README.md': 'Mine\n' }, 'botminter/issue-1');
  const changed = `${rig.show('main:.gitmodules')}\n\tshallow = true\n`;
  rig.push('app', { 'README.md': 'Theirs\n', '.gitmodules': changed });
  await member.begin();
  await member.end(
    'cd code/app; git submodule update --init --recursive && git merge -X theirs origin/base && emit done',
  );
  expect((await rig.issue(1)).status).toBe('accept');
  expect(rig.show('botminter/issue-1:.gitmodules')).toContain('shallow');
});
