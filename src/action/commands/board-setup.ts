import { appOf } from '../../hosts/github/app.js';
import { boardRepo } from '../../hosts/github/board/board-host.js';
import { setupBoard } from '../../team/setup-board.js';
import { deliver } from '../deliver.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { link, list, md } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';
import { kindOfToken } from '../token.js';

export async function boardSetup(step: ActionStep<'board-setup'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  const team = await locateTeam(step);
  // GITHUB_TOKEN cannot reach Projects, and an App only with a permission of its own.
  const app = await appOf(ctx)?.installation(boardRepo(ctx, team.home, team.config.github).at);
  const labelsOnly = app
    ? app.permissions.organization_projects === undefined
    : kindOfToken(inputs.token, inputs) === 'workflow';
  const made = await setupBoard(ctx, team, { labelsOnly, push: inputs.push });
  const added = [...made.labels, ...made.options.map((option) => `Status: ${option}`)];
  const changed = made.changed || added.length + made.cards > 0;
  const issue = new Links(ctx, team).page('open an issue', 'issues/new');
  return deliver(step, team, { ...made, changed }, [
    ...(added.length > 0 ? [md`Added to the board:`, list(added)] : []),
    made.project
      ? md`**Next:** ${issue}, and follow it on ${link('the board', made.project.url)}.`
      : md`**Next:** ${issue}. For a Project, run this with a token that has the \`project\` scope.`,
  ]);
}
