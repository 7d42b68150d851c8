import { randomUUID } from 'node:crypto';
import { draftRevert } from '../../operator/revert.js';
import { openBoardSession } from '../../operator/session.js';
import { UsageError } from '../../support/errors.js';
import { openBoard } from '../../team/open-board.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { md } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';

/** The team files the issue, since a workflow's token is no person's. Only a writer can start a workflow. */
export async function runRevert(step: ActionStep<'revert'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  const original = Number(/^#?([1-9]\d{0,8})$/.exec(inputs.change)?.[1]);
  if (!original) throw new UsageError("For revert, give the input 'change' an issue's number.");
  const team = await locateTeam(step);
  const session = await openBoardSession({ ...ctx, cwd: team.dir });
  const board = openBoard(ctx, session.clone, session.config);
  const { issue, reverts } = await draftRevert({ ...session, board }, original, '');
  const number = await board.fileOnce(`revert/${randomUUID()}`, { ...issue, note: { reverts } });
  const launch = new Links(ctx, team).workflow('Launch');
  return {
    headline: `#${number} undoes #${original} once you approve it.`,
    summary: [md`A running member takes it at its next scan. If none runs, start ${launch}.`],
    outputs: { path: team.dir, changed: true },
  };
}
