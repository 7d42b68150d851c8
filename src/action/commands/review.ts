import { randomUUID } from 'node:crypto';
import { draftReview } from '../../operator/review.js';
import { openBoardSession } from '../../operator/session.js';
import { openBoard } from '../../team/open-board.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { md } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';

/** The team files the issue, since a workflow's token is no person's and would have to be let in. */
export async function runReview(step: ActionStep<'review'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  const team = await locateTeam(step);
  const session = await openBoardSession({ ...ctx, cwd: team.dir });
  const asTeam = { ...session, board: openBoard(ctx, session.clone, session.config) };
  const draft = await draftReview(asTeam, { name: inputs.change, project: inputs.project });
  if ('open' in draft) {
    return {
      headline: `#${draft.open.number} reviews that already.`,
      summary: [md`Reply there to have its newest commit reviewed.`],
      outputs: { path: team.dir, changed: false },
    };
  }
  const number = await asTeam.board.fileOnce(`review/${randomUUID()}`, draft.issue);
  const launch = new Links(ctx, team).workflow('Launch');
  return {
    headline: `The review is #${number}.`,
    summary: [md`A running member takes it at its next scan. If none runs, start ${launch}.`],
    outputs: { path: team.dir, changed: true },
  };
}
