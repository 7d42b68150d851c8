import { relative } from 'node:path';
import type { Context } from '../support/context.js';
import type { Engine } from '../team/member-config.js';
import { openTeamNearby } from '../workspace/open-team.js';
import { outlookLines } from './outlook.js';
import { TeamSync } from '../workspace/team-sync.js';
import { ralphCommand } from '../loop/ralph-engine/ralph-process.js';
import { ensureWorkspace } from '../workspace/ensure.js';
import { readManifest } from '../workspace/surface.js';
import { TEAM_REPO } from '../workspace/workspace.js';

/** Does all of a launch but start the loop, and returns the lines that say what it found. */
export async function dryRunLaunch(
  ctx: Context,
  member: string,
  chosen: Engine | undefined,
): Promise<string[]> {
  const team = await openTeamNearby(ctx);
  const workspace = await ensureWorkspace(ctx, team, member);
  const { state, config, clone } = await TeamSync.start(ctx, workspace, {
    synced: workspace.sync.head,
  });
  const { engine, paused } = state.memberConfig;
  const path = relative(team.dir, workspace.dir);
  const surfaced = [...readManifest(workspace.dir).keys()];
  const command =
    (chosen ?? engine) === 'ralph' && !state.process
      ? ralphCommand(config)
      : `botminter launch ${member}`;
  return [
    `Workspace ready at ${path}/`,
    'Files surfaced:',
    ...surfaced.filter((file) => !file.endsWith('.gitkeep')).map((file) => `  ${file}`),
    `Submodule: ${TEAM_REPO} at ${state.head.slice(0, 7)} (${workspace.home.branch})`,
    `Engine: ${chosen ?? engine}${paused ? ' (the member is paused)' : ''}`,
    `Hats: ${Object.keys(config.hats).join(', ') || 'none'}`,
    ...(await outlookLines(ctx, clone, state)),
    `Dry run complete. Would run: cd ${path} && ${command}`,
  ];
}
