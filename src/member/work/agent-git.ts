import { join } from 'node:path';
import type { Context } from '../../support/context.js';
import { Git } from '../../support/git.js';

/**
 * Git in a folder that an agent has worked in. It gets no secret and runs no hook, and where the
 * agent has broken the repo it fails instead of finding the workspace's repo further up.
 */
export function agentGit(ctx: Context, dir: string): Git {
  const env = Object.fromEntries(
    Object.entries(ctx.env).filter(([name]) => /^(PATH|HOME|TMPDIR|XDG_\w+|GIT_\w+)$/.test(name)),
  );
  return new Git({ env: { ...env, GIT_CEILING_DIRECTORIES: join(dir, '..') } }, dir, {
    clearsStaleLocks: true,
    config: {
      'core.hooksPath': '/dev/null',
      'core.fsmonitor': 'false',
      'commit.gpgSign': 'false',
      'submodule.recurse': 'false',
    },
  });
}

export interface WorkingState {
  /** Undefined where HEAD has no commit. */
  head: string | undefined;
  branch: string | undefined;
  isDirty: boolean;
}

export async function workingState(git: Git): Promise<WorkingState> {
  const status = await git.run([
    'status',
    '--porcelain=v2',
    '--branch',
    '--untracked-files=normal',
  ]);
  return {
    head: /^# branch\.oid (\w+)$/m.exec(status)?.[1],
    branch: /^# branch\.head (.+)$/m.exec(status)?.[1],
    isDirty: /^[^#]/m.test(status),
  };
}
