import { join } from 'node:path';
import { DEFAULT_RULES, probeSandbox } from '../run/sandbox/probe.js';
import { isInside } from '../support/agent-files.js';
import type { Context, Environment } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { userPath } from '../support/files.js';
import { Git } from '../support/git/git.js';
import { shortHash } from '../support/hash.js';

/** The context of `run --sandbox`, whose agents see the current folder and the public network. */
export async function confineRun(ctx: Context): Promise<Context> {
  const cache = ctx.env.XDG_CACHE_HOME || userPath(ctx, '~/.cache');
  if ([userPath(ctx, '~'), cache].some((path) => isInside(ctx.cwd, path))) {
    throw new UserError(
      "Agents would see your home folder from here. Run this in a project's folder.",
    );
  }
  const found = await probeSandbox(ctx, DEFAULT_RULES);
  if ('problem' in found) throw new UserError(`--sandbox cannot confine agents. ${found.problem}`);
  const stateDir = join(cache, 'botminter', 'sandbox', shortHash(ctx.cwd));
  const env = { ...(await gitIdentity(ctx)), ...ctx.env };
  return { ...ctx, env, sandbox: { ...found, stateDir, hidden: [], rules: () => DEFAULT_RULES } };
}

/** Who commits here, which ~/.gitconfig cannot say inside. Warns if agents will see no repo. */
async function gitIdentity(ctx: Context): Promise<Environment> {
  const git = new Git(ctx, ctx.cwd);
  const { ok, stdout: gitDir } = await git.attempt(['rev-parse', '--git-common-dir']);
  if (ok && !isInside(ctx.cwd, gitDir)) {
    ctx.report.warn(
      `Agents cannot use git here, as the sandbox hides ${gitDir}. For that, run this at the top of a clone.`,
    );
  }
  const env: Record<string, string> = {};
  for (const part of ['name', 'email']) {
    const { stdout } = await git.attempt(['config', `user.${part}`]);
    for (const role of stdout ? ['AUTHOR', 'COMMITTER'] : []) {
      env[`GIT_${role}_${part.toUpperCase()}`] = stdout;
    }
  }
  return env;
}
