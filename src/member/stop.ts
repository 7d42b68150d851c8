import { holderOf } from '../loop/workspace-lock.js';
import { systemClock } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { hasCode } from '../support/errors.js';
import { isRunning, type ProcessIdentity } from '../support/processes.js';
import { checkName } from '../support/names.js';
import { memberDir } from '../team/team.js';
import { openTeamNearby } from '../workspace/open-team.js';
import { cleanUpMember } from './clean-up.js';
import { workspaceDirOf } from '../workspace/workspace.js';

const GRACE_MS = 30_000;

/** Ends a member on this machine, with all that it started. */
export async function stopMember(
  ctx: Context,
  member: string,
): Promise<{ stopped: boolean; message: string }> {
  const team = await openTeamNearby(ctx);
  checkName(member, 'member');
  const workspaceDir = workspaceDirOf(team, member);
  const holder = await holderOf(workspaceDir);
  if (!holder) await memberDir(team, member);
  else if (!(await end(holder, 'SIGTERM'))) await end(holder, 'SIGKILL');
  const wasKilled = await cleanUpMember(ctx, workspaceDir);
  if (holder) return { stopped: true, message: `Stopped ${member}.` };
  const advice = wasKilled
    ? 'It had died; whatever it left running is ended.'
    : `To end it on another, run 'botminter pause ${member}'.`;
  return { stopped: false, message: `${member} is not running on this machine. ${advice}` };
}

/** True once the process is gone. */
async function end(holder: ProcessIdentity, signal: NodeJS.Signals): Promise<boolean> {
  try {
    process.kill(holder.pid, signal);
    // A member that was suspended with Ctrl+Z cannot wind down until it runs again.
    process.kill(holder.pid, 'SIGCONT');
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
  const since = performance.now();
  while (isRunning(holder) && performance.now() - since < GRACE_MS) await systemClock.sleep(50);
  return !isRunning(holder);
}
