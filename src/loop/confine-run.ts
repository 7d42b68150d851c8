import { join } from 'node:path';
import { DEFAULT_RULES, probeSandbox } from '../run/sandbox/probe.js';
import { isInside } from '../support/agent-files.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { userPath } from '../support/files.js';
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
  return { ...ctx, sandbox: { ...found, stateDir, hidden: [], rules: () => DEFAULT_RULES } };
}
