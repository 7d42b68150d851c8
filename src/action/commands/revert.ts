import { randomUUID } from 'node:crypto';
import { draftRevert } from '../../operator/revert.js';
import { issueNumberIn, openAsTeam } from '../as-team.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function runRevert(step: ActionStep<'revert'>): Promise<ActionResult> {
  const original = issueNumberIn(step.inputs);
  const { session, person, leftWork } = await openAsTeam(step);
  const reason = `Asked for by ${person}.\n\n${step.inputs.text ?? ''}`;
  const { issue, reverts } = await draftRevert(session, original, reason);
  const id = `revert/${randomUUID()}`;
  const number = await session.board.fileOnce(id, { ...issue, note: { reverts } });
  return leftWork(`#${number} undoes #${original} once you approve it.`);
}
