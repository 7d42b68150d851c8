import { dirname } from 'node:path';
import type { Context } from '../../support/context.js';
import type { Git } from '../../support/git.js';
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
