import * as fs from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { holdWorkspace } from '../../src/loop/workspace-lock.js';
import { createWorkspace, ensureWorkspace } from '../../src/workspace/ensure.js';
import { pushWorkspace } from '../../src/workspace/history.js';
import { syncWorkspace } from '../../src/workspace/sync.js';
import { findWorkspace } from '../../src/workspace/workspace.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { addMember } from '../../src/team/members.js';
import { openCheckout, openTeam, openTeamCheckout } from '../../src/team/team.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const box = new Sandbox();
const members = [{ role: 'human-assistant', name: 'm' }];
const BOT_TOKEN = `123456789:${'x'.repeat(35)}`;

describe('beside its team', () => {
  const WORKSPACE = 'workspace-m';
  const TEAM_REPO = `${WORKSPACE}/team-repo`;
  let ctx, team, workspace;

  /** Syncs, checks that all is in order afterwards, and returns the warnings. */
  async function sync() {
    await syncWorkspace(ctx, workspace);
    expect(box.git(WORKSPACE, 'status', '--porcelain')).toBe('');
    expect(box.git(TEAM_REPO, 'rev-parse', 'HEAD', '--abbrev-ref', 'HEAD')).toBe(
      `${box.git('team', 'rev-parse', 'HEAD')}\nmain`,
    );
    return ctx.lines.splice(0);
  }
  const asideIn = (line) => /set-aside\/\S+(?=\.$)/.exec(line)[0];

  beforeAll(async () => {
    const files = {
      'team/m/old/a.md': 'Old',
      'team/m/knowledge/edited.md': 'Old',
      'team/m/swap': 'File',
    };
    ({ ctx, team } = await mintTeam(box, { members, files, workspaces: true, pinned: false }));
    workspace = await findWorkspace(box.context({ cwd: `${TEAM_REPO}/knowledge` }));
  });

  test('is found from within, and only from there', async () => {
    expect(workspace).toMatchObject({ dir: box.path(WORKSPACE), member: 'm', home: team.home });
    expect(await findWorkspace(ctx)).toBeUndefined();
  });

  test("a sync adds, updates and removes, and keeps modes and the member's own files", async () => {
    box.git('team', 'rm', '-qr', 'team/m/old', 'team/m/knowledge/edited.md', 'team/m/swap');
    box.write('team/team/m/bin/run', '#!/bin/sh\n', 0o755);
    box.commit('team', {
      'team/m/PROMPT.md': 'New',
      'team/m/swap/now.md': 'Folder',
      'team/m/.ralph/x': '',
      'team/m/team-repo/x': '',
    });
    for (const path of [
      'knowledge/own.md',
      'knowledge/edited.md',
      'poll-log.txt.1',
      'code/a/b',
      '.ralph/y',
    ]) {
      box.write(`${WORKSPACE}/${path}`, 'Mine');
    }
    expect(await sync()).toEqual([]);
    expect(
      box.git(WORKSPACE, 'show', '--format=%s', '--name-status', '--no-renames').split('\n'),
    ).toEqual([
      'Sync workspace for m',
      '',
      ...[
        'M\t.surfaced',
        'M\tPROMPT.md',
        'A\tbin/run',
        'M\tknowledge/edited.md',
        'A\tknowledge/own.md',
      ],
      ...['D\told/a.md', 'D\tswap', 'A\tswap/now.md', 'M\tteam-repo'],
    ]);
    expect(fs.statSync(box.path(WORKSPACE, 'bin/run')).mode & 0o100).toBe(0o100);
    expect(['old', '.ralph/x'].filter((path) => box.exists(`${WORKSPACE}/${path}`))).toEqual([]);
    expect(await syncWorkspace(ctx, workspace)).toMatchObject({ commit: undefined });
  });

  test("a surfaced file that the member edited is set aside for the team's", async () => {
    box.write(`${WORKSPACE}/PROMPT.md`, 'Mine');
    const [warning] = await sync();
    expect(box.read(`${WORKSPACE}/${asideIn(warning)}`)).toBe('Mine');
    expect(box.read(`${WORKSPACE}/PROMPT.md`)).toBe('New');
  });

  test('no link leads out of the team repo, or out of the workspace', async () => {
    const links = {
      in: '../../invariants',
      out: '../../../home',
      abs: box.path('home'),
      loop: '..',
      git: '../../.git/config',
    };
    for (const [name, target] of Object.entries(links))
      fs.symlinkSync(target, box.path('team/team/m', name));
    box.commit('team', { 'team/m/trap/.gitconfig': 'Overwritten' });
    fs.symlinkSync(box.path('home'), box.path(WORKSPACE, 'trap'));
    expect(await sync()).toHaveLength(5);
    expect(Object.keys(links).filter((name) => box.exists(`${WORKSPACE}/${name}`))).toEqual(['in']);
    expect(fs.lstatSync(box.path(WORKSPACE, 'in/test-coverage.md')).isFile()).toBe(true);
    expect(box.read('home/.gitconfig')).toContain('operator');
    box.git('team', 'revert', '--no-edit', 'HEAD');
  });

  test("an agent's commits and edits in team-repo/ are set aside", async () => {
    box.commit(TEAM_REPO, { 'committed.md': 'Committed\n' });
    box.git(TEAM_REPO, 'switch', '-q', '--detach', 'HEAD~1');
    box.write(`${TEAM_REPO}/README.md`, 'Edited\n');
    box.write(`${TEAM_REPO}/new.md`, 'Untracked\n');
    const [work, commits] = (await sync()).map(asideIn);
    expect(
      box.git(TEAM_REPO, 'show', `${work}:README.md`, `${work}:new.md`, `${commits}:committed.md`),
    ).toBe('Edited\nUntracked\nCommitted');
    expect(
      box.git(WORKSPACE, 'show', `HEAD:${work.replace(/work$/, 'team-repo-work.patch')}`),
    ).toContain('+Untracked');
  });

  test('a secret in a binary file there is set aside, and not committed', async () => {
    box.write(`${TEAM_REPO}/dump.bin`, `\0 ${BOT_TOKEN} \0`);
    await syncWorkspace(ctx, workspace);
    const lines = ctx.lines.splice(0);
    expect(lines.join()).toMatch(
      /work\.patch in the workspace is not committed: it holds a secret/,
    );
    const patch = /\S+\.patch/.exec(lines.join(' '))[0];
    expect(box.git(WORKSPACE, 'ls-files', patch)).toBe('');
    fs.rmSync(box.path(WORKSPACE, patch));
  });

  test('it follows a force-pushed home, and commits nothing of what was removed', async () => {
    box.commit('team', { 'purged.md': 'Purged' });
    await sync();
    box.git('team', 'reset', '-q', '--hard', 'HEAD~1');
    const [warning] = await sync();
    expect(box.git(TEAM_REPO, 'show', `${asideIn(warning)}:purged.md`)).toBe('Purged');
    expect(box.git(WORKSPACE, 'log', '--format=%s', '-SPurged')).toBe('');
  });

  test.each(['team-repo/.git', 'team-repo', 'team-repo and .git/modules'])(
    'it mends the loss of %s',
    async (paths) => {
      for (const path of paths.split(' and '))
        fs.rmSync(box.path(WORKSPACE, path), { recursive: true });
      expect(await sync()).toEqual([]);
    },
  );

  test("it clears a stale git lock, runs no hook, and can read from the scanner's clone", async () => {
    box.write(`${WORKSPACE}/.git/index.lock`, '');
    box.write(`${WORKSPACE}/.git/hooks/pre-commit`, '#!/bin/sh\nexit 1\n', 0o755);
    box.commit('team', { 'team/m/PROMPT.md': 'Seen' });
    const clone = await HomeClone.open(ctx, workspace);
    const head = await clone.refresh();
    box.commit('team', { 'team/m/PROMPT.md': 'Too new' });
    await syncWorkspace(ctx, workspace, { clone, head });
    expect(box.git(WORKSPACE, 'show', 'HEAD:PROMPT.md')).toBe('Seen');
  });

  test('a folder that is no workspace, or that of another team, is refused and untouched', async () => {
    await addMember(ctx, team, { role: 'human-assistant', name: 'blocked' });
    box.write('workspace-blocked/notes.md', 'Mine');
    await expect(ensureWorkspace(ctx, team, 'blocked')).rejects.toThrow('is not a workspace');
    expect(fs.readdirSync(box.path('workspace-blocked'))).toEqual(['notes.md']);
    box.write('rival/team/m/ralph.yml', '');
    box.git('rival', 'init', '-q');
    await expect(
      ensureWorkspace(ctx, await openCheckout(ctx, box.path('rival')), 'm', { dir: workspace.dir }),
    ).rejects.toThrow(`the workspace of 'm' in ${team.dir}`);
  });

  test('none is made from the team-repo/ of another, or for a team in a newer format', async () => {
    const inner = await openTeamCheckout(box.context({ cwd: TEAM_REPO }));
    await expect(ensureWorkspace(ctx, inner, 'm')).rejects.toThrow(
      `Run the command in ${team.dir}.`,
    );
    box.write('rival/botminter.yml', 'format: 10\nprofile: rh-scrum\n');
    await expect(openTeamCheckout(box.context({ cwd: 'rival' }))).rejects.toThrow(
      'newer botminter',
    );
  });

  test("a warning about the user's git config does not fail a sync", async () => {
    await sync();
    box.git(WORKSPACE, 'config', 'core.fsyncObjectFiles', 'true');
    expect(await syncWorkspace(ctx, workspace)).toMatchObject({ commit: undefined });
    box.git(WORKSPACE, 'config', '--unset', 'core.fsyncObjectFiles');
  });

  test('create-workspace leaves it alone while its member runs', async () => {
    const release = await holdWorkspace(ctx, workspace.dir);
    box.write(`${TEAM_REPO}/design.md`, 'Under way');
    const { code, stderr } = await box.run(['create-workspace', 'm'], { cwd: 'team' });
    await release();
    expect([code, stderr]).toEqual([0, expect.stringContaining("'m' is running")]);
    expect(box.read(`${TEAM_REPO}/design.md`)).toBe('Under way');
  });

  test("making one needs neither the lock on the team's git config nor a plain copy of its objects", async () => {
    await addMember(ctx, team, { role: 'human-assistant', name: 'second' });
    const lock = box.write('team/.git/config.lock', '');
    const vanished = box.path('team/.git/objects/pack/tmp_pack');
    fs.symlinkSync('gone', vanished);
    expect((await ensureWorkspace(ctx, team, 'second')).sync.files).toContain('ralph.yml');
    for (const path of [lock, vanished]) fs.unlinkSync(path);
  });

  test('a member that is not committed gets no workspace', async () => {
    box.write('team/team/draft/ralph.yml', '');
    await expect(ensureWorkspace(ctx, team, 'draft')).rejects.toThrow('has no team/draft/');
    expect(fs.readdirSync(box.dir).filter((name) => name.includes('draft'))).toEqual([]);
  });

  test('it follows its team to a new name, and then to a remote', async () => {
    fs.renameSync(box.path('team'), box.path('renamed'));
    const there = box.context({ cwd: 'renamed' });
    await ensureWorkspace(there, await openTeam(there), 'm');
    expect(box.git(TEAM_REPO, 'remote', 'get-url', 'origin')).toBe('../../renamed');
    box.git('.', 'clone', '-q', '--bare', 'renamed', 'later.git');
    box.git('renamed', 'remote', 'add', 'origin', '../later.git');
    expect(await createWorkspace(there, await openTeam(there), { member: 'm' })).toMatchObject({
      pushed: true,
    });
    expect(box.git(TEAM_REPO, 'remote', 'get-url', 'origin')).toBe(box.path('later.git'));
  });
});

describe('with a remote home', () => {
  let ctx, team, first;
  const saved = (path) => box.git('home.git', 'show', `workspace/m:${path}`);
  const open = (dir) => ensureWorkspace(ctx, team, 'm', { dir: box.path(dir) });

  beforeAll(async () => {
    ({ ctx, team } = await mintTeam(box, {
      repo: 'checkout/team',
      members,
      remote: 'home.git',
      pinned: false,
    }));
    first = await open('runner-1/m');
  });

  test('it is pushed to its branch and restored in another folder', async () => {
    box.write('runner-1/m/knowledge/one.md', 'One');
    expect(await pushWorkspace(ctx, first)).toBe(true);
    expect(await pushWorkspace(ctx, first)).toBe(false);
    expect((await open('runner-2/m')).sync.commit).toBeUndefined();
    expect(box.read('runner-2/m/knowledge/one.md')).toBe('One');
    box.git(
      '.',
      '-c',
      'protocol.file.allow=always',
      'clone',
      '-q',
      '--recurse-submodules',
      '-b',
      'workspace/m',
      'home.git',
      'by-hand',
    );
    expect(box.exists('by-hand/team-repo/botminter.yml')).toBe(true);
    await open('by-hand');
    expect(ctx.lines).toEqual([]);
  });

  test('two copies that have both moved on are merged, never forced', async () => {
    await addMember(ctx, team, { role: 'human-assistant', name: 'a' });
    box.write('runner-2/m/knowledge/two.md', 'Two');
    await pushWorkspace(ctx, await open('runner-2/m'));
    await addMember(ctx, team, { role: 'human-assistant', name: 'b' });
    box.write('runner-1/m/knowledge/three.md', 'Three');
    await syncWorkspace(ctx, first);
    await pushWorkspace(ctx, first);
    expect([saved('knowledge/two.md'), saved('knowledge/three.md')]).toEqual(['Two', 'Three']);
  });

  test('a stale checkout asks the home who the members are', async () => {
    box.git('checkout/team', 'reset', '-q', '--hard', 'HEAD~1');
    expect((await ensureWorkspace(ctx, team, 'b')).sync.files).toContain('ralph.yml');
    await expect(ensureWorkspace(ctx, team, 'c')).rejects.toThrow("Member 'c' not found");
  });

  test('secrets, workflows, huge files and nested repos stay off the remote', async () => {
    box.write('runner-1/m/token.txt', BOT_TOKEN);
    box.git('runner-1/m', 'add', 'token.txt');
    box.write('runner-1/m/dump.bin', Buffer.alloc(11 * 1024 * 1024));
    box.git('runner-1/m', 'init', '-q', 'nested');
    box.write('runner-1/m/.github/workflows/a.yml', 'on: push');
    expect(await pushWorkspace(ctx, first)).toBe(false);
    expect(ctx.lines).toHaveLength(4);
    expect(box.read('runner-1/m/token.txt')).toBe(BOT_TOKEN);
  });

  test('so do those that an agent committed itself, and its other work is pushed', async () => {
    for (const path of ['nested', 'dump.bin', '.github'])
      fs.rmSync(box.path('runner-1/m', path), { recursive: true });
    box.write('runner-1/m/fit.md', 'Fit');
    box.git('runner-1/m', 'add', 'fit.md');
    box.git('runner-1/m', 'commit', '-qm', 'Fit');
    box.commit('runner-1/m', { 'beside.md': 'Beside' }, 'Save workspace for m');
    box.commit('runner-1/m', { 'token.txt': 'Gone again' });
    expect(await pushWorkspace(ctx, first)).toBe(true);
    expect(box.git('home.git', 'log', '--all', '--oneline', `-S${BOT_TOKEN}`)).toBe('');
    expect(box.git('home.git', 'log', '-2', '--format=%s', 'workspace/m')).toBe(
      'Save workspace for m\nFit',
    );
    expect([saved('beside.md'), saved('token.txt')]).toEqual(['Beside', 'Gone again']);
    expect(ctx.lines.at(-1)).toContain('is undone');
  });

  test('a refused push is reported with the workspace ready', async () => {
    box.write('home.git/hooks/pre-receive', '#!/bin/sh\necho read-only\nexit 1\n', 0o755);
    expect(await createWorkspace(ctx, team, { member: 'a' })).toMatchObject({
      message: 'Workspace ready at ../workspace-a/',
      pushed: false,
      refusal: expect.stringContaining('read-only'),
    });
  });
});
