import { UserError } from '../support/errors.js';
import type { TeamChange } from '../team/change/change-team.js';
import type { Team } from '../team/team.js';
import { Links } from './links.js';
import { type Markdown, md } from './markdown.js';
import type { ActionStep } from './step.js';

/** Gives a GitHub board the labels that a change calls for. Returns what is left for the user to do. */
export async function addLabels(
  { ctx }: ActionStep,
  team: Team,
  change: TeamChange,
): Promise<Markdown[]> {
  if (team.config.board !== 'github') return [];
  try {
    if (change.pushed) {
      const { setupBoard } = await import('../team/setup-board.js');
      await setupBoard(ctx, team, { labelsOnly: true });
      return [];
    }
  } catch (error) {
    // The change is pushed by now, and the run must go on to say so.
    if (!(error instanceof UserError)) throw error;
    ctx.report.warn(error.message);
  }
  const manage = new Links(ctx, team).workflow('Manage');
  return [md`Run ${manage} with \`board-setup\`, to give the board its labels.`];
}
