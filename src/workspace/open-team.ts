import type { Context } from '../support/context.js';
import { openTeam, type Team } from '../team/team.js';
import { findWorkspace, readRecord } from './workspace.js';

/** The team repo that the command runs in, or the one that its workspace was made from. */
export async function openTeamNearby(ctx: Context): Promise<Team> {
  const workspace = await findWorkspace(ctx);
  const record = workspace && (await readRecord(workspace.dir));
  return openTeam(ctx, record?.teamDir ?? ctx.cwd);
}
