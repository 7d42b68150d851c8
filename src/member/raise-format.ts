import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { holderOf } from '../loop/workspace-lock.js';
import type { Context } from '../support/context.js';
import { formatDuration } from '../support/duration.js';
import { UserError } from '../support/errors.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { exists } from '../support/files.js';
import { HomeClone, HomeError } from '../support/git/home-clone.js';
import { readCommit } from '../team/file-set.js';
import type { TeamConfig } from '../team/team-config.js';
import { TEAM_FORMAT } from '../team/team-format.js';
import { membersAt } from '../team/team-state.js';
import type { Checkout } from '../team/team.js';
import { inTodaysFormat } from '../team/upgrade/migrate.js';
import { findWorkspace, workspaceDirOf } from '../workspace/workspace.js';
import { LEASE_MS, readLocalRecord, type ShiftEntry } from './shift/record.js';
import { readSavedStates, type SavedState } from './shift/saved-state.js';

/** A team's home, as seen from `dir`: the team's checkout, or a folder in a workspace. */
interface Place {
  clone: HomeClone;
  dir: string;
}

/**
 * Call this before writing to the board. Earlier releases would misread what this one writes. The
 * team's format keeps them from starting, but one that runs goes on with its last good config. So
 * this throws while one runs, even if a person has raised the format under it.
 */
export async function raiseFormat(
  ctx: Context,
  place: Place,
  { format }: TeamConfig,
): Promise<void> {
  const refuse = (obstacle: string | undefined): void => {
    if (obstacle) throw new UserError(`Nothing was written to the board. ${obstacle}`);
  };
  if (format !== TEAM_FORMAT) {
    refuse(await olderMembersAt(ctx, place));
    await commitFormat(ctx, place.clone);
  }
  refuse(await olderMembersLeft(ctx, place));
}

/** For a team of today's format. None can start there, so a clone asks only until it has found none. */
export async function olderMembersLeft(ctx: Context, place: Place): Promise<string | undefined> {
  const checked = join(place.clone.git.dir, `no-member-before-format-${TEAM_FORMAT}`);
  if (await exists(checked)) return undefined;
  const obstacle = await olderMembersAt(ctx, place);
  if (!obstacle) await writeFile(checked, '');
  return obstacle;
}

async function commitFormat(ctx: Context, clone: HomeClone): Promise<void> {
  try {
    const commit = await clone.commit(async (head) => {
      const files = await readCommit(clone.git, head, TEAM_CONFIG_FILE);
      const raised = inTodaysFormat(files.get(TEAM_CONFIG_FILE));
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

/** Names the members that an older release runs, and the cure. */
async function olderMembersAt(ctx: Context, { clone, dir }: Place): Promise<string | undefined> {
  const own = await findWorkspace({ cwd: dir });
  const saved = clone.home.isRemote ? await readSavedStates(clone, ctx.clock.now()) : undefined;
  const running: string[] = [];
  for (const member of await membersAt(clone, await clone.refresh())) {
    const workspaceDir =
      own?.member === member
        ? own.dir
        : workspaceDirOf({ dir: own?.teamDir ?? dir, home: clone.home }, member);
    const shift = await shiftUnderWay(workspaceDir, saved?.get(member));
    if (shift && (shift.format ?? 1) < TEAM_FORMAT) running.push(member);
  }
  if (running.length === 0) return undefined;
  return `An older botminter still runs ${running.join(', ')}, and would misread this one's records. End each with 'botminter stop NAME' on its machine, or 'botminter pause NAME' on any; if it goes on, cancel its workflow run. One that has died elsewhere counts for up to ${formatDuration(LEASE_MS)}.`;
}

async function shiftUnderWay(
  workspaceDir: string,
  saved: SavedState | undefined,
): Promise<ShiftEntry | undefined> {
  const local = await readLocalRecord(workspaceDir);
  if (saved?.isAlive && saved.holder !== local?.holder) return saved.shifts.at(-1);
  const [shift, holder] = [local?.shifts.at(-1), await holderOf(workspaceDir)];
  if (!shift || !holder || shift.ended !== undefined) return undefined;
  // A launch that is only starting holds the workspace, but a killed shift in it began earlier.
  return shift.began >= holder.started ? shift : undefined;
}
