import { randomUUID } from 'node:crypto';
import { draftReview } from '../../operator/review.js';
import { openAsTeam } from '../as-team.js';
import { md } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function runReview(step: ActionStep<'review'>): Promise<ActionResult> {
  const { change: name, project } = step.inputs;
  const { session, dir, leftWork } = await openAsTeam(step);
  const draft = await draftReview(session, { name, project });
  if ('open' in draft) {
    return {
      headline: `#${draft.open.number} reviews that already.`,
      summary: [md`Reply there to have its newest commit reviewed.`],
      outputs: { path: dir, changed: false },
    };
  }
  const number = await session.board.fileOnce(`review/${randomUUID()}`, draft.issue);
  return leftWork(`The review is #${number}.`);
}
