import { holderOf } from '../../loop/workspace-lock.js';
import { membersAt } from '../../team/team-state.js';
import type { BoardSession } from '../board/session.js';
import { openTeamNearby } from '../open-team.js';
import { workspaceDirOf } from '../workspace/workspace.js';

/** A process that does not listen for it, such as an older member, ignores it. */
const SCAN_NOW = 'SIGURG';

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

/** Returns the function that stops listening. */
export function onWakeCall(listener: () => void): () => void {
  process.on(SCAN_NOW, listener);
  return () => void process.off(SCAN_NOW, listener);
}
