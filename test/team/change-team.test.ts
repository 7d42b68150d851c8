import * as fs from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { addMember, setPaused } from '../../src/team/members.js';
import { addProject } from '../../src/team/projects.js';
import { openTeam } from '../../src/team/team.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const box = new Sandbox();
const role = 'human-assistant';

beforeAll(() => mintTeam(box, { pinned: false }));

/** A bare home, and a checkout of it for each name. Returns the home. */
function remote(names, ...flags) {
  const home = `${names[0]}.git`;
  box.git('.', 'clone', '-q', '--bare', 'team', home);
  const url = flags.length > 0 ? `file://${box.path(home)}` : home;
  for (const name of names) box.git('.', 'clone', '-q', ...flags, url, name);
  return home;
}

async function run(command, cwd, options) {
  const ctx = box.context({ cwd });
  return { ...(await command(ctx, await openTeam(ctx), options)), lines: ctx.lines };
}

const hire = (cwd, name, options) => run(addMember, cwd, { role, name, ...options });
const membersAt = (repo) => box.git(repo, 'ls-tree', '-d', '--name-only', 'main:team').split('\n');
const headOf = (repo) => box.git(repo, 'rev-parse', 'HEAD');

test('commits only its own files, whatever is staged or edited', async () => {
  box.write('team/staged.md', 'Staged');
  box.git('team', 'add', 'staged.md');
  box.write('team/README.md', 'Edited');
  box.write('team/botminter.yml', `${box.read('team/botminter.yml')}# Edited\n`);
  const before = box.git('team', 'status', '--porcelain');
  const { files } = await hire('team', 'local');
  expect(box.git('team', 'show', '--format=', '--name-only').split('\n')).toEqual(files);
  expect(files.every((path) => path.startsWith('team/local/'))).toBe(true);
  await expect(run(addProject, 'team', { name: 'x' })).rejects.toThrow(
    'botminter.yml has uncommitted changes',
  );
  expect(box.git('team', 'status', '--porcelain')).toBe(before);
});

test("a lock of the user's git is named and left alone", async () => {
  const lock = box.write('team/.git/index.lock', '');
  await expect(hire('team', 'locked')).rejects.toThrow(/index\.lock is in the way.*delete it/);
  fs.rmSync(lock);
  expect(box.exists('team/team/locked')).toBe(false);
});

test('eight runs that race on one remote all land, in a straight line', async () => {
  const names = Array.from({ length: 8 }, (_, index) => `racer-${index}`);
  const home = remote(names);
  await Promise.all(
    names.map((name) => box.ok(['add-member', role, '--name', name], { cwd: name })),
  );
  expect(membersAt(home)).toEqual(expect.arrayContaining(names));
  expect(box.git(home, 'rev-list', '--merges', 'main')).toBe('');
  for (const name of names)
    expect(box.git(name, 'log', '-1', '--format=%s')).toBe(`Add team member: ${name}`);
});

test('runs that race in one folder all land', async () => {
  await Promise.all(['a', 'b', 'c'].map((name) => hire('team', name)));
  expect(membersAt('team')).toEqual(expect.arrayContaining(['a', 'b', 'c']));
});

test('a shallow, stale or detached checkout acts on what the remote has now', async () => {
  const home = remote(['shallow', 'ahead'], '--depth=1');
  await hire('ahead', 'newcomer');
  await expect(hire('shallow', 'newcomer')).rejects.toThrow('already exists');
  box.git('shallow', 'switch', '-q', '--detach');
  expect(await run(setPaused, 'shallow', { member: 'newcomer', paused: true })).toMatchObject({
    pushed: true,
    lines: [],
  });
  expect(headOf('shallow')).toBe(headOf(home));
});

test("the user's unpushed commits are kept, and not published", async () => {
  const home = remote(['own']);
  box.commit('own', { 'draft.md': 'Draft' });
  await hire('own', 'offline', { push: false });
  const { pushed, lines } = await hire('own', 'online');
  expect([pushed, lines]).toEqual([true, [expect.stringContaining("until you run 'git push'")]]);
  expect(box.git(home, 'ls-tree', 'main', 'draft.md', 'team/offline')).toBe('');
  await expect(run(setPaused, 'own', { member: 'offline', paused: true })).rejects.toThrow(
    /not found.*git push/,
  );
  box.git('own', 'push', '-q');
  expect(membersAt(home)).toEqual(expect.arrayContaining(['offline', 'online']));
  expect(box.git(home, 'show', 'main:draft.md')).toBe('Draft');
});

test('a checkout that cannot follow the remote is left as it is', async () => {
  remote(['behind', 'other']);
  box.commit('other', { 'README.md': 'Theirs' });
  box.git('other', 'push', '-q');
  box.write('behind/README.md', '');
  expect((await hire('behind', 'one')).lines).toEqual([
    expect.stringContaining('README.md has uncommitted'),
  ]);
  box.commit('behind', { 'README.md': 'Mine' });
  const head = headOf('behind');
  expect((await hire('behind', 'two')).lines.at(-1)).toContain('conflict with origin');
  expect([headOf('behind'), box.read('behind/README.md')]).toEqual([head, 'Mine']);
});

test('what was force-pushed away does not come back', async () => {
  const home = remote(['purged']);
  box.commit('purged', { 'leak.md': 'Leak' });
  box.git('purged', 'push', '-q');
  box.git(home, 'update-ref', 'refs/heads/main', 'main~1');
  expect((await hire('purged', 'after')).lines.at(-1)).toContain('was rewritten');
  expect(box.git(home, 'log', '--format=%s', 'main', '--', 'leak.md')).toBe('');
});

test('a push that is refused, or a remote that is gone, leaves the commit here and says why', async () => {
  const home = remote(['refused']);
  box.write(`${home}/hooks/pre-receive`, '#!/bin/sh\necho "branch is protected"\nexit 1\n', 0o755);
  const { code, stdout, stderr } = await box.run(['add-member', role, '--name', 'x'], {
    cwd: 'refused',
  });
  expect([code, stdout]).toEqual([1, "Added team member 'x' at team/x/\n"]);
  expect(stderr).toMatch(/^Error: .*not pushed.*branch is protected.*\n$/);
  fs.rmSync(box.path(home), { recursive: true });
  expect(await hire('refused', 'y')).toMatchObject({
    commit: headOf('refused'),
    pushed: false,
    refusal: expect.stringContaining('Cannot fetch'),
  });
  expect(membersAt('refused')).toEqual(expect.arrayContaining(['x', 'y']));
});
