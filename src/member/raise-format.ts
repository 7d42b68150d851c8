import { holderOf } from '../loop/workspace-lock.js';
import type { Context } from '../support/context.js';
import { formatDuration } from '../support/duration.js';
import { UserError } from '../support/errors.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { HomeClone, HomeError } from '../support/git/home-clone.js';
import { readCommit } from '../team/file-set.js';
import type { TeamConfig } from '../team/team-config.js';
import { TEAM_FORMAT } from '../team/team-format.js';
import { membersAt } from '../team/team-state.js';
import type { Checkout } from '../team/team.js';
import { inTodaysFormat } from '../team/upgrade/migrate.js';
import { findWorkspace, workspaceDirOf } from '../workspace/workspace.js';
import { LEASE_MS, leasedShift, readLocalRecord } from './shift/record.js';
import { fetchSnapshot } from './shift/snapshot.js';

/** A team's home, as seen from `dir`: the team's checkout, or a folder in a workspace. */
interface Place {
  clone: HomeClone;
  dir: string;
}

/**
 * Call this before writing to the board. Earlier releases would misread what this one writes, and
 * the team's format is what keeps them from starting. Throws if it cannot be raised.
 */
export async function raiseFormat(
  ctx: Context,
  place: Place,
  { format }: TeamConfig,
): Promise<void> {
  if (format === TEAM_FORMAT) return;
  const { clone } = place;
  // Asked before the commit is planned, so that a member which has just raised it is not blamed.
  const obstacle = await olderMembersAt(ctx, place);
  try {
    const commit = await clone.commit(async (head) => {
      const files = await readCommit(clone.git, head, TEAM_CONFIG_FILE);
      const raised = inTodaysFormat(files.get(TEAM_CONFIG_FILE));
      if (raised && obstacle) throw new UserError(`Nothing was written to the board. ${obstacle}`);
      const message = `Raise the team's format to ${TEAM_FORMAT}\n`;
      return raised && { message, files: new Map([[TEAM_CONFIG_FILE, raised]]) };
    });
    if (commit === undefined) return;
  } catch (error) {
    if (!(error instanceof HomeError)) throw error;
    throw new UserError(
      `Nothing was written to the board: ${TEAM_CONFIG_FILE} needs 'format: ${TEAM_FORMAT}' first. ${error.message} Or have someone who may push there run 'botminter upgrade'.`,
      { cause: error },
    );
  }
  ctx.report.warn(
    `Raised the team's format to ${TEAM_FORMAT}, so no older botminter starts on it any more. Run 'botminter upgrade' to renew the pinned copy, which just and the workflows run.`,
  );
}

/** Why `upgrade` must leave the format of a checkout's team for later, if it must. */
export async function whyKeepFormat(ctx: Context, team: Checkout): Promise<string | undefined> {
  try {
    return await olderMembersAt(ctx, { clone: await HomeClone.open(ctx, team), dir: team.dir });
  } catch (error) {
    if (error instanceof HomeError) return error.message;
    throw error;
  }
}

/**
 * Names the members that run on a team of an older format, and the cure. Each is of an older release,
 * as this one raises the format first. Such a member would go on with its last good config.
 */
async function olderMembersAt(ctx: Context, { clone, dir }: Place): Promise<string | undefined> {
  const own = await findWorkspace({ cwd: dir });
  const running: string[] = [];
  for (const member of await membersAt(clone, await clone.refresh())) {
    const workspaceDir =
      own?.member === member ? own.dir : workspaceDirOf({ dir: own?.teamDir ?? dir }, member);
    if (await isOnShift(ctx, clone, member, workspaceDir)) running.push(member);
  }
  if (running.length === 0) return undefined;
  return `An older botminter still runs ${running.join(', ')}, and would misread this one's records. End each with 'botminter stop NAME' on its machine, or 'botminter pause NAME' on any. One that has died elsewhere counts for up to ${formatDuration(LEASE_MS)}.`;
}

async function isOnShift(
  ctx: Context,
  clone: HomeClone,
  member: string,
  workspaceDir: string,
): Promise<boolean> {
  const saved = clone.home.isRemote ? (await fetchSnapshot(clone, member))?.record : undefined;
  const local = await readLocalRecord(workspaceDir);
  const isElsewhere = saved && saved.holder !== local?.holder;
  if (isElsewhere && leasedShift(saved, ctx.clock.now())) return true;
  const [shift, holder] = [local?.shifts.at(-1), await holderOf(workspaceDir)];
  // A launch that is only starting holds the workspace, but a killed shift in it began earlier.
  return !!shift && !!holder && shift.ended === undefined && shift.began >= holder.started;
}
