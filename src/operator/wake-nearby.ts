import { holderOf } from '../loop/workspace-lock.js';
import { SCAN_NOW } from '../member/wake/signal.js';
import { membersAt } from '../team/team-state.js';
import type { BoardSession } from './session.js';
import { openTeamNearby } from '../workspace/open-team.js';
import { workspaceDirOf } from '../workspace/workspace.js';

/** Has the team's members on this machine scan now. One that misses it scans after its cooldown. */
export async function wakeNearbyMembers({ ctx, team, clone, head }: BoardSession): Promise<void> {
  try {
    const found = team ?? (await openTeamNearby(ctx));
    for (const member of await membersAt(clone, head)) {
      const holder = await holderOf(workspaceDirOf(found, member));
      if (holder) process.kill(holder.pid, SCAN_NOW);
    }
  } catch {
    // The change is on the board, so its command has succeeded.
  }
}
