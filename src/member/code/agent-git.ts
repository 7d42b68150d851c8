import { dirname, join } from 'node:path';
import type { Context } from '../../support/context.js';
import { exists } from '../../support/files.js';
import { type GitStatus, gitStatus } from '../../support/git/status.js';
import { type Git, GitError } from '../../support/git/git.js';
import { workspaceGit } from '../workspace/workspace.js';

/**
 * Git in a folder that an agent has worked in. It gets no secret and runs no hook, and where the
 * agent has broken the repo it fails instead of finding the workspace's repo further up.
 */
export function agentGit(ctx: Context, dir: string): Git {
  const env = Object.fromEntries(
    Object.entries(ctx.env).filter(([name]) => /^(PATH|HOME|TMPDIR|XDG_\w+|GIT_\w+)$/.test(name)),
  );
  return workspaceGit({ ...ctx, env: { ...env, GIT_CEILING_DIRECTORIES: dirname(dir) } }, dir);
}

/** Undefined for a repo that the agent has broken. */
export async function statusIfSound(git: Git): Promise<GitStatus | undefined> {
  if (!(await exists(join(git.dir, '.git')))) return undefined;
  try {
    return await gitStatus(git);
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}
