import { randomUUID } from 'node:crypto';
import { asChosen } from '../../board/intake.js';
import { draftQuestion } from '../../operator/ask.js';
import { intakeOf } from '../../team/team-config.js';
import { openAsTeam } from '../as-team.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function runAsk(step: ActionStep<'ask'>): Promise<ActionResult> {
  const { question, project } = step.inputs;
  const { session, leftWork } = await openAsTeam(step);
  const issue = asChosen(intakeOf(session.config), draftQuestion(session, question, project));
  const number = await session.board.fileOnce(`ask/${randomUUID()}`, { ...issue, note: {} });
  return leftWork(`Asked as #${number}. The answer comes on that issue.`);
}
