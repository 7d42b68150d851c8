import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { ensureWorkspace } from '../../src/workspace/ensure.js';
import { openTeam } from '../../src/team/team.js';
import { copyRelease } from './release.js';
import { CLI } from './sandbox.js';
import { mintTeam } from './team.js';

const CHANGED_FILES = 30;

/**
 * The commands that must survive a fault. Each has `prepare(dir)`, which sets a fresh folder up and
 * returns the arguments and cwd, and the `repos` that it leaves there.
 */
export async function faultyCommands(box) {
  const files = (folder, text) =>
    Object.fromEntries(
      Array.from({ length: CHANGED_FILES }, (_, n) => [`${folder}/${n}.md`, text.repeat(200)]),
    );
  const members = [{ role: 'human-assistant', name: 'm' }];
  await mintTeam(box, {
    repo: 'plain/team',
    members,
    files: { 'knowledge/own.md': 'Ours\n' },
    pinned: false,
  });
  fs.cpSync(box.path('plain'), box.path('stale'), { recursive: true });
  const ctx = box.context({ cwd: 'stale/team' });
  await ensureWorkspace(ctx, await openTeam(ctx), 'm');
  box.commit('stale/team', files('team/m/knowledge', 'New\n'));
  box.write('stale/workspace-m/knowledge/own.md', "The member's\n");
  const newer = copyRelease(box, 'newer', {
    ...files('skeletons/team-repo/knowledge', 'New\n'),
    'skeletons/team-repo/README.md': (text) => `${text}More\n`,
  });
  const from = (source, args) => (dir) => {
    fs.cpSync(box.path(source), box.path(dir), { recursive: true });
    return { args, cwd: `${dir}/team` };
  };
  const inWorkspace = ['team', 'workspace-m', 'workspace-m/team-repo'];
  return {
    init: {
      repos: ['team'],
      prepare(dir) {
        fs.mkdirSync(box.path(dir));
        return { args: [CLI, 'init', '--repo=team', '--profile=rh-scrum'], cwd: dir };
      },
    },
    'create-workspace': {
      repos: inWorkspace,
      prepare: from('plain', [CLI, 'create-workspace', 'm']),
    },
    sync: { repos: inWorkspace, prepare: from('stale', [CLI, 'create-workspace', 'm']) },
    upgrade: { repos: ['team'], prepare: from('plain', [newer.cli, 'upgrade']) },
  };
}

/** What a command left in `dir`, without the times that differ from run to run. */
export function outcomeIn(box, dir, repos) {
  return {
    folders: fs.readdirSync(box.path(dir)),
    repos: repos.map((repo) => ({
      dirty: box.git(`${dir}/${repo}`, 'status', '--porcelain'),
      // A sync cannot tell its own half-written checkout from an agent's work, so it keeps it.
      files: box.git(`${dir}/${repo}`, 'ls-files', '--stage', ':!set-aside'),
    })),
  };
}

/** Runs a command in a fresh folder, undisturbed. Returns its outcome and how long it worked. */
export async function undisturbed(box, { prepare, repos }, dir) {
  const { args, cwd } = prepare(dir);
  const start = performance.now();
  await box.spawn(process.execPath, args, { cwd }).done;
  return { ms: performance.now() - start, outcome: outcomeIn(box, dir, repos) };
}

/** Kills a command and its gits after `ms`, then runs it again. */
export async function killAndRerun(box, { prepare, repos }, dir, ms) {
  const { args, cwd } = prepare(dir);
  const child = spawn(process.execPath, args, {
    cwd: box.path(cwd),
    env: box.env,
    detached: true,
    stdio: 'ignore',
  });
  const exit = once(child, 'exit');
  await Promise.race([delay(ms), exit]);
  if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
  const [, signal] = await exit;
  const { code, stderr } = await box.spawn(process.execPath, args, { cwd }).done;
  const hadFinished = stderr.includes('team already exists');
  return {
    wasKilled: signal === 'SIGKILL',
    error: code === 0 || hadFinished ? '' : stderr,
    outcome: outcomeIn(box, dir, repos),
  };
}
