import { join } from 'node:path';
import type { Context } from '../support/context.js';
import { fetchBranch } from '../support/git/fetch-branch.js';
import type { Git } from '../support/git/git.js';
import { type HomeClone, HomeError } from '../support/git/home-clone.js';
import { commitWorkspace, type WorkspaceCommit } from './history.js';
import { filesToSurface } from './surfaced-files.js';
import { SetAside } from './set-aside.js';
import { ensureSubmodule, moveSubmodule } from './submodule.js';
import { surface } from './surface.js';
import { takeTurnIn, TEAM_REPO, type Workspace, workspaceGit } from './workspace.js';

/** A head of the home that the caller has fetched already. */
interface Fetched {
  clone: HomeClone;
  head: string;
}

export interface WorkspaceSync extends WorkspaceCommit {
  /** The commit of the team repo that the workspace now has. */
  head: string;
}

/** Brings team-repo/ and the surfaced files up to the home, and commits if anything changed. */
export function syncWorkspace(
  ctx: Context,
  workspace: Workspace,
  from?: Fetched,
): Promise<WorkspaceSync> {
  const subject = `Sync workspace for ${workspace.member}`;
  return takeTurnIn(workspace, () => syncNow(ctx, workspace, subject, from));
}

/** The same, for a caller that has the workspace to itself. */
export async function syncNow(
  ctx: Context,
  workspace: Workspace,
  subject: string,
  from?: Fetched,
): Promise<WorkspaceSync> {
  const { dir, home } = workspace;
  const aside = new SetAside(ctx, dir);
  const isFresh = await ensureSubmodule(ctx, workspace, aside);
  const teamGit = workspaceGit(ctx, join(dir, TEAM_REPO));
  const head = isFresh
    ? await teamGit.run(['rev-parse', 'HEAD'])
    : await fetchHead(teamGit, workspace, from);
  const files = await filesToSurface(ctx, teamGit, workspace, head);
  if (!isFresh) await moveSubmodule(ctx, teamGit, { branch: home.branch, tip: head, aside });
  const git = workspaceGit(ctx, dir);
  const made = await commitWorkspace(ctx, git, subject, await surface(dir, files, aside));
  // One sync in 256 is often enough to keep loose objects from piling up.
  if (made.commit?.startsWith('00') && !isFresh) {
    for (const repo of [git, teamGit]) await repo.attempt(['gc', '--auto', '--quiet']);
  }
  return { ...made, head };
}

async function fetchHead(
  git: Git,
  { home }: Workspace,
  from: Fetched | undefined,
): Promise<string> {
  const head = await (from
    ? fetchBranch(git, from.clone.git.dir, home.branch, from.head)
    : fetchBranch(git, home.url, home.branch));
  if (head !== undefined) return head;
  throw new HomeError(`The team's home has no branch '${home.branch}'. Push it there first.`);
}
