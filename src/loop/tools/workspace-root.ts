import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { LOOP_CONFIG_FILE, TEAM_CONFIG_FILE } from '../../support/file-names.js';
import { EVENTS_MARKER, STATE_FOLDER } from '../../run/state-files.js';

/** The folder whose `.ralph/` an agent's command works on, wherever the agent has gone since. */
export function nearestRoot({ cwd, env }: Pick<Context, 'cwd' | 'env'>): string {
  if (env.RALPH_WORKSPACE_ROOT?.trim()) return env.RALPH_WORKSPACE_ROOT;
  const root = nearest(cwd, (dir) => {
    // ~/.ralph holds ralph's user settings; it does not make a workspace of the home folder.
    const hasState = dir !== env.HOME && existsSync(join(dir, STATE_FOLDER));
    return hasState || existsSync(join(dir, LOOP_CONFIG_FILE));
  });
  return root ?? cwd;
}

/** The same, but it refuses in a team repo, where nobody would read what the command leaves. */
export function workspaceRoot(ctx: Pick<Context, 'cwd' | 'env'>): string {
  const { cwd, env } = ctx;
  const root = nearestRoot(ctx);
  // A loop has run there, or it is a member's workspace.
  const isInUse = [EVENTS_MARKER, '.surfaced'].some((mark) => existsSync(join(root, mark)));
  if (isInUse || env.RALPH_WORKSPACE_ROOT?.trim()) return root;
  const team = nearest(cwd, (dir) => existsSync(join(dir, TEAM_CONFIG_FILE)));
  if (team === undefined) return root;
  const member = /^team\/([^/]+)/.exec(relative(team, cwd))?.[1] ?? 'MEMBER';
  throw new UserError(
    `This is a team repo, where no member would see that. Run the command in the member's workspace, ${join(dirname(team), `workspace-${member}`)}, or comment on an issue with 'botminter board comment'.`,
  );
}

function nearest(start: string, fits: (dir: string) => boolean): string | undefined {
  for (let dir = start; dirname(dir) !== dir; dir = dirname(dir)) if (fits(dir)) return dir;
  return undefined;
}
