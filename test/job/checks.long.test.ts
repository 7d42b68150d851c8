import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterEach, expect, test } from '@jest/globals';
import { disposeSandboxes, Sandbox } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

// Or a member that a test has left would poll until the file ends.
afterEach(disposeSandboxes);

/** A check that passes on main, where there is no a.txt. */
const ofWork = (check) => `[ ! -e a.txt ] || { ${check}; }`;

test('a file that git ignores cannot make a check pass, and what a check writes is not committed', async () => {
  const rig = new Rig({
    project: { checks: ['touch dropping.txt', ofWork('cat src/lib/util.js')] },
  });
  rig.push('app', { '.gitignore': 'lib/\n' });
  await rig.file('story', 'build');
  await rig.member().work({ 'code/app/src/lib/util.js': 'x', 'code/app/a.txt': 'a' });
  expect(await rig.lastComment(1)).toMatch(
    /git ignores: src\/(lib\/)?.*Attempt 1\/3[^]*util\.js: No such file/,
  );
  expect(rig.box.git('app.git', 'ls-tree', '--name-only', 'botminter/issue-1')).toBe(
    '.gitignore\nREADME.md\na.txt',
  );
});

test("a failure early in a long output reaches the next prompt, with the hat's own report", async () => {
  const check = `echo 'not ok 1 - adds'; echo '  expected: 3'; seq 500 | sed 's/^/ok /'; false`;
  const rig = new Rig({ project: { checks: [ofWork(check)] } });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.work({ '.ralph/report.md': 'I tried the cache.', 'code/app/a.txt': 'a' });
  expect((await member.begin()).prompt).toMatch(
    /```text\nnot ok 1 - adds\n {2}expected: 3\n[^]*ok 500\n```\n\nThe hat's report:\n\nI tried the cache/,
  );
  // Another member has no log of that run, and makes one.
  for (const each of [member, rig.member('dev-2')]) {
    if (each !== member) await each.begin();
    const [, path] = /printed is in `(.+?)`/.exec(rig.box.read(`agents/${each.name}.prompt`));
    expect(rig.box.read(path)).toMatch(/^not ok 1[^]*\nok 250\n[^]*ok 500\n$/);
    await each.stop();
  }
});

test('files that have passed are not checked again by any member, until the checks change', async () => {
  const box = new Sandbox();
  const checks = [`echo "$NEEDED \${ANTHROPIC_API_KEY-none}" >>'${box.path('runs')}'`];
  const loop = { cli: { env: { NEEDED: 'set', ANTHROPIC_API_KEY: 'sk-dummy' } } };
  const rig = new Rig({ box, project: { checks }, loop });
  for (const title of ['A', 'B']) await rig.file('story', 'build', title);
  await rig.member().work({ 'code/app/a.txt': 'a' });
  await rig.member().work({ 'code/app/a.txt': 'a', 'code/app/b.txt': 'b' });
  await rig.reply(1, 'Approved');
  await rig.member('dev-2').scan();
  expect([rig.show('main:a.txt'), box.read('runs')]).toEqual(['a', 'set none\n'.repeat(2)]);

  rig.push('home', {
    'botminter.yml': rig.show('main:botminter.yml', 'home.git').replace('echo ', 'echo new '),
  });
  await rig.reply(2, 'Approved');
  await rig.member('dev-2').scan();
  expect([rig.show('main:b.txt'), box.read('runs')]).toEqual([
    'b',
    'set none\nset none\nnew set none\n',
  ]);
});

test('an edit among the installed packages, or a package that setup does not install, cannot make a check pass', async () => {
  const setup =
    'mkdir -p node_modules/dep; [ -e node_modules/dep/x ] || echo broken >node_modules/dep/x';
  const checks = [ofWork('grep fixed node_modules/dep/x || cat .venv/x')];
  const rig = new Rig({ project: { setup, setup_inputs: 'package.json', checks } });
  rig.push('app', { '.gitignore': 'node_modules/\n.venv/\n', 'package.json': '{}' });
  await rig.file('story', 'build');
  const files = { 'a.txt': 'a', 'node_modules/dep/x': 'fixed\n', '.venv/x': '' };
  await rig
    .member()
    .work(
      Object.fromEntries(Object.entries(files).map(([path, text]) => [`code/app/${path}`, text])),
    );
  expect(await rig.lastComment(1)).toContain('Attempt 1/3');
});

test('setup runs before a hat, and again only when what it depends on or made has changed', async () => {
  const box = new Sandbox();
  const log = box.write('setups', '');
  const setup = `rm -rf installed; mkdir installed; cp package.json installed; cat package.json >>'${log}'`;
  const rig = new Rig({
    box,
    project: {
      setup,
      setup_inputs: 'package.json',
      checks: ['cmp package.json installed/package.json'],
    },
  });
  rig.push('app', { '.gitignore': 'installed/\n', 'package.json': '1' });
  for (const title of ['A', 'B', 'C']) await rig.file('story', 'build', title);
  const member = rig.member();
  await member.begin();
  expect(box.read(`${member.code}/installed/package.json`)).toBe('1');
  for (const script of ['echo a >a.txt', 'touch installed/by-hand']) {
    member.act(`cd code/app; ${script}; emit done`);
    await member.started();
  }
  await member.end('printf 2 >code/app/package.json; emit done');
  expect(box.read('setups')).toBe('112');
  for (const issue of [1, 2, 3]) expect((await rig.issue(issue)).status).toBe('accept');
});

test("a setup that fails only on an issue's branch fails the attempt, and its next hat is told", async () => {
  const rig = new Rig({ project: { setup: 'cat needed.txt', checks: ['true'] } });
  rig.push('app', { 'needed.txt': '' });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  await member.end('rm code/app/needed.txt; emit done');
  expect(await rig.lastComment(1)).toMatch(/The setup command .* Attempt 1\/3/);
  expect((await member.begin()).prompt).toContain("The project's setup fails on this branch");
});

test('an ignored source folder does not count as dependencies because of its name', async () => {
  const rig = new Rig({
    project: { checks: ['cat svc/target/cache', 'cat src/vendor/util.js'].map(ofWork) },
  });
  rig.push('app', { '.gitignore': 'vendor/\ntarget/\n', 'svc/Cargo.toml': '' });
  await rig.file('story', 'build');
  await rig.member().work({
    'code/app/a.txt': 'a',
    'code/app/src/vendor/util.js': 'x',
    'code/app/svc/target/cache': 'x',
  });
  expect(await rig.lastComment(1)).toMatch(/Attempt 1\/3[^]*util\.js: No such file/);
});

test.each([
  ['a first line that fails', 'test ! -e a.txt\necho done', /exited with code 1/],
  ['a failure in a pipe', 'test ! -e a.txt | tee log', /exited with code 1/],
  [
    'a rewrite of a tracked file',
    ofWork('echo fixed >a.txt'),
    /has changed tracked files[^]*-a\n\+fixed/,
  ],
  ['a rewrite that it commits', ofWork('echo fixed >a.txt; git commit -qam Fix'), /\+fixed/],
  [
    "a package that the hat installed, in the checkout or above it, or with Maven's old output",
    ofWork('cat node_modules/dep/x || cat ../../node_modules/dep/x || cat target/classes/x'),
    /(x: No such file[^]*){3}/,
  ],
])('a check does not pass with %s', async (_, check, said) => {
  const rig = new Rig({ project: { checks: [check] } });
  rig.push('app', {
    '.gitignore': 'node_modules/\ntarget/\n',
    'package.json': '{}',
    'pom.xml': '',
  });
  await rig.file('story', 'build');
  await rig.member().work({
    ...{ 'code/app/a.txt': 'a\n', 'code/app/target/classes/x': '' },
    ...{ 'code/app/node_modules/dep/x': '', 'node_modules/dep/x': '' },
  });
  const comment = await rig.lastComment(1);
  expect(comment).toContain('Attempt 1/3');
  expect(comment).toMatch(said);
});

test('work rescued from a stopped hat is named in the next prompt', async () => {
  const rig = new Rig();
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  member.write({ 'code/app/trial.txt': 'trial' });
  rig.box.git(member.code, 'stash', '-qu');
  member.write({ 'code/app/work.txt': 'work' });
  await member.stop();
  expect((await member.begin()).prompt).toMatch(
    /could not join[^]*- .?botminter\/rescued\/issue-1-/,
  );
});

test("records mask the secrets of the workspace's .env, of cli.env and of any URL", async () => {
  const cli = { env: { SENTRY_TOKEN: '${MINE}' } };
  const rig = new Rig({ project: null, env: { MINE: 'canary-one' }, loop: { cli } });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.scan();
  rig.box.write(
    `${member.workspace}/.env`,
    'STRIPE_KEY="canary-two"\r\nDB=postgres://u:canary@db/x\r\n',
  );
  await member.begin();
  await member.end('echo "$SENTRY_TOKEN"; cat .env; emit done');
  const runs = rig.box.path(member.workspace, '.ralph/runs');
  const log = readdirSync(runs, { recursive: true }).find((file) => file.endsWith('.log.gz'));
  expect(gunzipSync(readFileSync(join(runs, log))).toString()).toMatch(
    /^\*{3}\s+STRIPE_KEY="\*{3}"\s+DB=postgres:\/\/\*{3}@db/,
  );
});

test('an ignored file that a hat wrote is kept and named, but not one that a check makes again', async () => {
  const rig = new Rig({ project: { checks: ['mkdir -p lib; echo made >lib/made.py'] } });
  rig.push('app', { '.gitignore': 'lib/\n' });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.work({
    'code/app/main.py': 'import lib.util',
    'code/app/src/lib/util.py': 'util',
    'code/app/lib/made.py': 'made',
    'code/app/.env.test': 'PORT=1',
  });
  const [kept] = /botminter\/rescued\/[\w-]+/.exec(await rig.lastComment(1, 'outcome'));
  expect(rig.show(`${kept}:src/lib/util.py`)).toBe('util');
  const warning = /ignored by git, and so not merged:\*\* `.env.test`, `src\/lib\/util.py`\./;
  expect(await rig.lastComment(1, 'request')).toMatch(warning);

  await rig.reply(1, 'Rejected: Something is missing');
  expect((await member.begin()).prompt).toMatch(/`src\/lib\/util.py`, which the project ignores/);
  await member.end(`git -C code/app checkout ${kept} -- src/lib; emit done`);
  expect(await rig.lastComment(1, 'request')).toMatch(/so not merged:\*\* `.env.test`\./);
});
