import { randomUUID } from 'node:crypto';
import { asChosen } from '../../board/intake.js';
import { draftQuestion } from '../../operator/ask.js';
import { openBoardSession } from '../../operator/session.js';
import { openBoard } from '../../team/open-board.js';
import { intakeOf } from '../../team/team-config.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { md } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';

/** The team files the issue, since a workflow's token is no person's. Only a writer can start a workflow. */
export async function runAsk(step: ActionStep<'ask'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  const team = await locateTeam(step);
  const session = await openBoardSession({ ...ctx, cwd: team.dir });
  const { clone, config } = session;
  const issue = asChosen(intakeOf(config), draftQuestion(session, inputs.question, inputs.project));
  const board = openBoard(ctx, clone, config);
  const number = await board.fileOnce(`ask/${randomUUID()}`, { ...issue, note: {} });
  const launch = new Links(ctx, team).workflow('Launch');
  return {
    headline: `Asked as #${number}. The answer comes on that issue.`,
    summary: [md`A running member takes it at its next scan. If none runs, start ${launch}.`],
    outputs: { path: team.dir, changed: true },
  };
}
