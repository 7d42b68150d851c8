import { join } from 'node:path';
import { type Context, muted } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { readText } from '../../support/files.js';
import { parseYaml } from '../../support/yaml.js';
import type { RehearsalResult } from '../result.js';
import type { ScenarioFile } from '../scenario.js';
import { play, type PlayOptions } from './play.js';
import { teamScenarioSchema } from './scenario.js';
import { setStage } from './stage.js';

interface TeamRehearsal extends ScenarioFile, Pick<PlayOptions, 'signal' | 'tell'> {
  /** A new folder for the team, its workspaces and its project. */
  dir: string;
}

/** Plays a team's scenario on real repos, with the real scanner and a scripted agent. */
export async function rehearseTeam(
  ctx: Context,
  rehearsal: TeamRehearsal,
): Promise<RehearsalResult> {
  const scenario = parseYaml(rehearsal.text, teamScenarioSchema, rehearsal.file);
  return play(await setStage(ctx, scenario, rehearsal), scenario, rehearsal);
}

/** Plays the shipped epic. Returns where its team and its project are. */
export async function playEpic(
  ctx: Context,
  options: Omit<TeamRehearsal, 'text' | 'file'>,
): Promise<{ teamDir: string; projectDir: string }> {
  const file = join(ctx.tool.skeletons, 'scenarios', 'epic.yml');
  const text = (await readText(file)) ?? '';
  const quiet = { ...ctx, report: muted(ctx.report, 'info', 'output') };
  const { mismatches } = await rehearseTeam(quiet, { ...options, text, file });
  const [first] = mismatches;
  if (first) {
    throw new UserError(
      `The epic went wrong at ${first.what}: expected ${first.expected}, got ${first.actual}.`,
    );
  }
  return {
    teamDir: join(options.dir, 'team'),
    projectDir: join(options.dir, 'projects', 'greeter'),
  };
}
