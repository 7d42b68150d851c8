import { mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { buildFolder } from '../support/build-folder.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { exists, unlessMissing } from '../support/files.js';
import { fetchBranch } from '../support/git/fetch-branch.js';
import type { Git } from '../support/git/git.js';
import { gitStatus } from '../support/git/status.js';
import { HomeError } from '../support/git/home-clone.js';
import { checkName } from '../support/names.js';
import type { PushOptions, TeamChange } from '../team/change/change-team.js';
import { acceptPushes, type Checkout, FIRST_SUBJECT, memberDir } from '../team/team.js';
import { pullWorkspace, pushWorkspace } from './history.js';
import { MANIFEST } from './surfaced-files.js';
import { aimSubmodule } from './submodule.js';
import { syncNow, type WorkspaceSync } from './sync.js';
import {
  belongsTo,
  PRIVATE_DIR,
  readRecord,
  takeTurnIn,
  TEAM_REPO,
  type Workspace,
  workspaceBranch,
  workspaceDirOf,
  workspaceGit,
  type WorkspaceRecord,
  writeRecord,
} from './workspace.js';

interface WorkspaceOptions {
  /** Default: `workspace-<member>`, beside the team repo. */
  dir?: string | undefined;
}

type ReadyWorkspace = Workspace & { sync: WorkspaceSync };

/** Makes a member's workspace, or restores it from a remote home, or syncs it. It pushes nothing. */
export async function ensureWorkspace(
  ctx: Context,
  team: Checkout,
  member: string,
  options: WorkspaceOptions = {},
): Promise<ReadyWorkspace> {
  // A checkout of a remote may be stale, so there the home decides whether the member exists.
  if (team.home.isRemote) checkName(member, 'member');
  else await memberDir(team, member);
  await refuseInnerCopy(team);
  const dir = options.dir ?? workspaceDirOf(team, member);
  const wanted = { dir, member, home: team.home, teamDir: team.dir };
  const isVacant =
    !(await exists(dir)) ||
    (options.dir !== undefined && (await unlessMissing(readdir(dir)))?.length === 0);
  const [sync, { dirty }] = await Promise.all([
    isVacant ? make(ctx, team, wanted) : update(ctx, team, wanted),
    gitStatus(team.git, `team/${member}`),
  ]).catch(async (error: unknown) => {
    await memberDir(team, member);
    throw error;
  });
  if (dirty.length > 0) {
    ctx.report.warn(
      `team/${member}/ has uncommitted changes. The workspace gets only what is committed.`,
    );
  }
  return { dir, member, home: team.home, sync };
}

/** The `create-workspace` command. Its commit is the workspace's. */
export async function createWorkspace(
  ctx: Context,
  team: Checkout,
  { member, dir, push }: { member: string } & WorkspaceOptions & PushOptions,
): Promise<TeamChange & { dir: string }> {
  const workspace = await ensureWorkspace(ctx, team, member, { dir });
  const { commit, files } = workspace.sync;
  const message = `Workspace ready at ${dir ?? relative(team.dir, workspace.dir)}/`;
  const made = { dir: workspace.dir, message, changed: commit !== undefined, commit, files };
  try {
    const pushed = push !== false && (await pushWorkspace(ctx, workspace));
    return { ...made, changed: made.changed || pushed, pushed, refusal: undefined };
  } catch (error) {
    if (!(error instanceof HomeError)) throw error;
    return { ...made, pushed: false, refusal: error.message };
  }
}

function make(ctx: Context, team: Checkout, wanted: WorkspaceRecord): Promise<WorkspaceSync> {
  const { member, home } = wanted;
  return buildFolder(wanted.dir, async (dir) => {
    const draft = { ...wanted, dir };
    const git = workspaceGit(ctx, dir);
    await git.run(['init', '--quiet', `--initial-branch=${workspaceBranch(member)}`]);
    await connect(ctx, team, draft);
    const isRestored = home.isRemote && (await pullWorkspace(ctx, draft)) !== undefined;
    return syncNow(ctx, draft, `${isRestored ? 'Sync' : 'Initial'} workspace for ${member}`);
  });
}

async function update(
  ctx: Context,
  team: Checkout,
  wanted: WorkspaceRecord,
): Promise<WorkspaceSync> {
  await restoreRepo(ctx, wanted);
  const found = await readRecord(wanted.dir);
  await refuseStranger(wanted, found);
  if (found) await refuseLeftover(ctx, team, found);
  const { holderOf } = await import('../loop/workspace-lock.js');
  const holder = await holderOf(wanted.dir);
  const teamRepo = join(wanted.dir, TEAM_REPO);
  if (holder && holder.pid !== process.pid) {
    // A sync now would take the files from under a hat.
    ctx.report.warn(`'${wanted.member}' is running, and syncs its workspace between scans.`);
    const head = await workspaceGit(ctx, teamRepo).run(['rev-parse', 'HEAD']);
    return { head, commit: undefined, files: [] };
  }
  await mkdir(join(wanted.dir, PRIVATE_DIR), { recursive: true });
  return takeTurnIn(wanted, async () => {
    if (
      found?.teamDir !== wanted.teamDir ||
      JSON.stringify(found.home) !== JSON.stringify(wanted.home)
    ) {
      if (await exists(join(teamRepo, '.git')))
        await aimSubmodule(workspaceGit(ctx, teamRepo), wanted);
      await connect(ctx, team, wanted);
    }
    if (wanted.home.isRemote) await pullWorkspace(ctx, wanted);
    return syncNow(ctx, wanted, `Sync workspace for ${wanted.member}`);
  });
}

/** Gives a workspace whose `.git` was deleted a new one, around its files. True if it had to. */
export async function restoreRepo(ctx: Context, workspace: WorkspaceRecord): Promise<boolean> {
  const { dir, member, home } = workspace;
  if (await exists(join(dir, '.git', 'HEAD'))) return false;
  // Only a sync writes this file, so any other folder is left alone.
  if (!(await exists(join(dir, MANIFEST)))) return false;
  ctx.report.warn(`The .git of ${dir} was deleted, so it is made anew. Its files stay.`);
  const git = workspaceGit(ctx, dir);
  await git.run(['init', '--quiet', `--initial-branch=${workspaceBranch(member)}`]);
  await rm(join(dir, TEAM_REPO, '.git'), { recursive: true, force: true });
  await git.run(['config', `submodule.${TEAM_REPO}.active`, 'true']);
  if (home.isRemote) {
    await git.run(['config', 'remote.origin.url', home.url]);
    const tip = await fetchBranch(git, home.url, workspaceBranch(member)).catch(() => undefined);
    if (tip !== undefined) await git.run(['reset', '--quiet', '--mixed', tip]);
  }
  await writeRecord(workspace);
  return true;
}

/** Ties a workspace to its home. The record comes last, so an interrupted run does it all again. */
async function connect(ctx: Context, team: Checkout, workspace: WorkspaceRecord): Promise<void> {
  const { dir, home } = workspace;
  const git = workspaceGit(ctx, dir);
  await Promise.all([
    git.run(['config', `submodule.${TEAM_REPO}.active`, 'true']),
    home.isRemote || acceptPushes(team.git),
  ]);
  if (home.isRemote) await git.run(['config', 'remote.origin.url', home.url]);
  await writeRecord(workspace);
}

/** A workspace's team-repo/ looks like a team, but its members would run twice, one inside the other. */
async function refuseInnerCopy(team: Checkout): Promise<void> {
  const outer = await readRecord(dirname(team.dir));
  if (!outer || team.dir !== join(outer.dir, TEAM_REPO)) return;
  throw new UserError(
    `${team.dir} is a member's copy of the team repo. Run the command in ${outer.teamDir}.`,
  );
}

/** A team that was deleted leaves its workspaces, whose runs, costs and memories are not the next one's. */
export async function refuseLeftover(
  ctx: Context,
  team: Checkout,
  { dir, home }: WorkspaceRecord,
): Promise<void> {
  const copy = join(dir, TEAM_REPO);
  if (home.isRemote || team.home.isRemote || !(await exists(join(copy, '.git')))) return;
  const [was, is] = await Promise.all([workspaceGit(ctx, copy), team.git].map(firstCommit));
  // A rewritten history keeps the date of its first commit, or has a subject of its own.
  if (!was || !is?.subject.startsWith(FIRST_SUBJECT) || is.date === was.date) return;
  throw new UserError(`${dir} is left from an earlier team. Delete it, or move it away.`);
}

async function firstCommit(git: Git): Promise<{ date: string; subject: string } | undefined> {
  const log = await git.attempt([
    'log',
    '--no-show-signature',
    '--max-parents=0',
    '--format=%at %s',
  ]);
  const [, date, subject = ''] = /(\d+) (.*)$/.exec(log.stdout) ?? [];
  return date === undefined ? undefined : { date, subject };
}

async function refuseStranger(
  wanted: WorkspaceRecord,
  found: WorkspaceRecord | undefined,
): Promise<void> {
  const { dir } = wanted;
  if (!found) {
    // A clone of a workspace has no record.
    if ((await exists(join(dir, '.git', 'HEAD'))) && (await exists(join(dir, MANIFEST)))) return;
    throw new UserError(
      `${dir} exists but is not a workspace. Move it away and run the command again.`,
    );
  }
  const team = { dir: wanted.teamDir, home: wanted.home };
  if (belongsTo(found, team) && found.member === wanted.member) return;
  throw new UserError(
    `${dir} is the workspace of '${found.member}' in ${found.teamDir}. Move it away and run the command again.`,
  );
}
