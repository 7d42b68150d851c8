import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Context } from '../support/context.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { findUp, unlessMissing } from '../support/files.js';
import { Git, type GitOptions } from '../support/git/git.js';
import type { Home } from '../support/git/home.js';
import { parseJson } from '../support/json.js';
import { withLock } from '../support/lock.js';

/** The submodule through which a member reads the team repo. */
export const TEAM_REPO = 'team-repo';

/** What is ours in a workspace and belongs to this machine only. */
export const PRIVATE_DIR = '.git/botminter';

const RECORD = `${PRIVATE_DIR}/workspace.json`;

/** A member's own git repo. */
export interface Workspace {
  dir: string;
  member: string;
  home: Home;
}

/** A workspace, and the checkout of the team that it was made from. */
export interface WorkspaceRecord extends Workspace {
  teamDir: string;
}

/** A path among the claims, clones and assignments that the workspace keeps for this machine. */
export function privatePath(workspaceDir: string, ...parts: string[]): string {
  return join(workspaceDir, PRIVATE_DIR, 'work', ...parts);
}

/** Where a member's workspace is unless another place is asked for. Teams may share a folder. */
export function workspaceDirOf(team: { dir: string; home?: Home }, member: string): string {
  const usual = join(dirname(team.dir), `workspace-${member}`);
  const named = join(dirname(team.dir), `${basename(team.dir)}.workspace-${member}`);
  if (existsSync(named)) return named;
  const file = join(usual, RECORD);
  const found = existsSync(file) ? recordIn(usual, readFileSync(file, 'utf8')) : undefined;
  return found && !belongsTo(found, team) ? named : usual;
}

/** The team may have moved since, or be another checkout of the same remote. */
export function belongsTo(found: WorkspaceRecord, team: { dir: string; home?: Home }): boolean {
  if (found.teamDir === team.dir || found.home.url === team.home?.url) return true;
  const isThere = existsSync(join(found.teamDir, TEAM_CONFIG_FILE));
  if (isThere && realpathSync(found.teamDir) === team.dir) return true;
  return found.home.isRemote ? !team.home : !isThere;
}

/** The branch that holds a workspace's history, here and at a remote home. */
export function workspaceBranch(member: string): string {
  return `workspace/${member}`;
}

/** The workspace that the command runs in; undefined outside one. */
export async function findWorkspace(
  ctx: Pick<Context, 'cwd'>,
): Promise<WorkspaceRecord | undefined> {
  const dir = await findUp(ctx.cwd, RECORD);
  return dir === undefined ? undefined : readRecord(dir);
}

export async function readRecord(dir: string): Promise<WorkspaceRecord | undefined> {
  return recordIn(dir, (await unlessMissing(readFile(join(dir, RECORD), 'utf8'))) ?? '');
}

function recordIn(dir: string, text: string): WorkspaceRecord | undefined {
  const saved = parseRecord(text);
  if (!saved) return undefined;
  const teamDir = resolve(dir, saved.teamDir);
  const url = saved.home.isRemote ? saved.home.url : teamDir;
  return { dir, member: saved.member, teamDir, home: { ...saved.home, url } };
}

/** Folders are saved as relative paths, so that a team and its workspaces can move together. */
export async function writeRecord({ dir, member, home, teamDir }: WorkspaceRecord): Promise<void> {
  const toTeam = relative(dir, teamDir);
  const saved = {
    member,
    teamDir: toTeam,
    home: { ...home, url: home.isRemote ? home.url : toTeam },
  };
  await mkdir(join(dir, PRIVATE_DIR), { recursive: true });
  await writeFile(join(dir, RECORD), `${JSON.stringify(saved)}\n`);
}

/** Git for a repo in which agents work. Whatever hooks they left there do not run. */
export function workspaceGit(ctx: Context, dir: string, confined?: GitOptions['confined']): Git {
  const config = {
    'core.hooksPath': '/dev/null',
    'core.fsmonitor': 'false',
    'commit.gpgSign': 'false',
    'gc.autoDetach': 'false',
    'core.splitIndex': 'false',
    'submodule.recurse': 'false',
  };
  return new Git(ctx, dir, { clearsStaleLocks: true, config, confined });
}

/** Runs work while no other botminter changes the workspace's repo. */
export function takeTurnIn<T>({ dir }: Workspace, work: () => Promise<T>): Promise<T> {
  return withLock(join(dir, PRIVATE_DIR, 'sync'), work);
}

/** Undefined for a damaged record, which `create-workspace` writes again. */
function parseRecord(text: string): Omit<WorkspaceRecord, 'dir'> | undefined {
  const { member, teamDir, home } = Object(parseJson(text)) as Partial<WorkspaceRecord>;
  return member && teamDir && home ? { member, teamDir, home } : undefined;
}
