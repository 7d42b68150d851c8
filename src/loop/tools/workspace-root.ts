import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../../support/context.js';
import { LOOP_CONFIG_FILE } from '../../support/file-names.js';

/** The folder whose `.ralph/` an agent's command works on, wherever the agent has gone since. */
export function workspaceRoot({ cwd, env }: Pick<Context, 'cwd' | 'env'>): string {
  if (env.RALPH_WORKSPACE_ROOT?.trim()) return env.RALPH_WORKSPACE_ROOT;
  for (let dir = cwd; dirname(dir) !== dir; dir = dirname(dir)) {
    // ~/.ralph holds ralph's user settings; it does not make a workspace of the home folder.
    const hasState = dir !== env.HOME && existsSync(join(dir, '.ralph'));
    if (hasState || existsSync(join(dir, LOOP_CONFIG_FILE))) return dir;
  }
  return cwd;
}
