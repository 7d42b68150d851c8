import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { fetchBranch } from '../../support/fetch-branch.js';
import { unlessMissing } from '../../support/files.js';
import { gitStatus, isAncestor } from '../../support/git-status.js';
import type { Git } from '../../support/git.js';
import { HomeError } from '../../support/home-clone.js';
import { redactor } from '../../support/secrets.js';
import { oneLine } from '../../support/text.js';
import {
  takeTurnIn,
  TEAM_REPO,
  type Workspace,
  workspaceBranch,
  workspaceGit,
} from './workspace.js';

const MAX_COMMITTED_BYTES = 10 * 1024 * 1024;
const MAX_PUSHES = 4;

export interface WorkspaceCommit {
  /** Undefined if nothing had changed. */
  commit: string | undefined;
  files: string[];
}

/** Commits what has changed. `surfaced` paths go in whatever the user's ignore rules say. */
export async function commitWorkspace(
  ctx: Context,
  git: Git,
  subject: string,
  surfaced: string[] = [],
): Promise<WorkspaceCommit> {
  const { dirty, deleted } = await gitStatus(git);
  if (deleted.length > 0) {
    await git.run(['update-index', '--force-remove', '-z', '--stdin'], { input: deleted.join('\0') });
  }
  const ours = new Set([...surfaced, TEAM_REPO]);
  const own = dirty.filter((path) => !ours.has(path.replace(/\/$/, '')) && !deleted.includes(path));
  const heldBack = await unfitToCommit(ctx, git.dir, own);
  const paths = [...ours, ...own.filter((path) => !heldBack.includes(path))];
  await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
    input: paths.join('\0'),
  });
  if (heldBack.length > 0) {
    await git.run(['reset', '--quiet', '--', ...heldBack], { env: { GIT_LITERAL_PATHSPECS: '1' } });
  }
  const made = await git.attempt(['commit', '--quiet', '-m', subject]);
  if (made.exitCode === 1 && made.stderr === '') return { commit: undefined, files: [] };
  if (!made.ok) throw new UserError(`Cannot commit in ${git.dir}: ${git.explain(made)}`);
  const listing = await git.run([
    'diff-tree',
    '--root',
    '--always',
    '-r',
    '-z',
    '--name-only',
    'HEAD',
  ]);
  const [commit, ...files] = listing.split('\0').filter(Boolean);
  return { commit, files };
}

/**
 * Takes in what the member's branch at a remote home has and this folder lacks. Where both changed
 * the same lines the remote's win; ours stay in the history. Returns the branch's newest commit.
 */
export async function pullWorkspace(
  ctx: Context,
  { dir, member, home }: Workspace,
): Promise<string | undefined> {
  const git = workspaceGit(ctx, dir);
  const tip = await fetchBranch(git, home.url, workspaceBranch(member));
  if (tip === undefined || (await isAncestor(git, tip, 'HEAD'))) return tip;
  if ((await gitStatus(git)).head === undefined) {
    await git.run(['reset', '--quiet', '--hard', tip]);
    return tip;
  }
  await commitWorkspace(ctx, git, `Save workspace for ${member}`);
  const subject = `Merge workspace for ${member}`;
  const flags = ['--quiet', '--ff', '--allow-unrelated-histories', '--strategy-option=theirs'];
  const merged = await git.attempt(['merge', ...flags, '-m', subject, tip]);
  // What is left is the submodule, or a file that one side deleted. The folder as it is settles it.
  if (!merged.ok) await commitWorkspace(ctx, git, subject);
  if (await isAncestor(git, tip, 'HEAD')) return tip;
  throw new UserError(
    `Cannot merge ${workspaceBranch(member)} into ${dir}: ${git.explain(merged)}`,
  );
}

/**
 * Commits what the member made and pushes the workspace to its branch, never by force. Does nothing
 * where the home is a folder. Returns whether the branch moved; throws HomeError if it would not.
 */
export async function pushWorkspace(ctx: Context, workspace: Workspace): Promise<boolean> {
  const { dir, member, home } = workspace;
  if (!home.isRemote) return false;
  const git = workspaceGit(ctx, dir);
  const branch = workspaceBranch(member);
  return takeTurnIn(workspace, async () => {
    await commitWorkspace(ctx, git, `Save workspace for ${member}`);
    for (let pushes = 1; ; pushes++) {
      const flags = ['--porcelain', '--no-follow-tags', '--recurse-submodules=no'];
      const pushed = await git.attempt([
        'push',
        ...flags,
        '--',
        home.url,
        `HEAD:refs/heads/${branch}`,
      ]);
      if (pushed.ok) return !/^=\t/m.test(pushed.stdout);
      if (pushes === MAX_PUSHES) {
        throw new HomeError(`The team's home refused ${branch}: ${git.explain(pushed)}`);
      }
      await pullWorkspace(ctx, workspace);
    }
  });
}

/** A workspace is pushed, so what an agent left in it must neither leak nor block the push. */
async function unfitToCommit(ctx: Context, dir: string, paths: string[]): Promise<string[]> {
  const redact = redactor(ctx.env);
  const unfit: string[] = [];
  for (const path of paths) {
    const reason = await objectionTo(join(dir, path), redact);
    if (reason === undefined) continue;
    ctx.report.warn(`${oneLine(path)} in the workspace is not committed: ${reason}.`);
    unfit.push(path);
  }
  return unfit;
}

async function objectionTo(
  path: string,
  redact: (text: string) => string,
): Promise<string | undefined> {
  if (path.endsWith('/')) return 'it is a git repo of its own';
  const found = await unlessMissing(lstat(path));
  if (!found?.isFile()) return undefined;
  if (found.size > MAX_COMMITTED_BYTES) return `it is over ${MAX_COMMITTED_BYTES} bytes`;
  const text = await readFile(path, 'utf8').catch(() => undefined);
  if (text === undefined) return 'it cannot be read';
  return redact(text) === text ? undefined : 'it holds a secret';
}
