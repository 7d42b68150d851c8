import { randomUUID } from 'node:crypto';
import { guidanceChange } from '../../member/tell-hat.js';
import { openBoardSession } from '../../operator/session.js';
import { requireOpen } from '../../operator/steer.js';
import { quoted } from '../../process/step.js';
import { UsageError } from '../../support/errors.js';
import { openBoard } from '../../team/open-board.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { md } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';

/** The team passes the words on, since a workflow's token is no person's. Only a writer can start a workflow. */
export async function runSteer(step: ActionStep<'steer'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  const issue = Number(/^#?([1-9]\d{0,8})$/.exec(inputs.change)?.[1]);
  if (!issue) throw new UsageError("For steer, give the input 'change' an issue's number.");
  const team = await locateTeam(step);
  const session = await openBoardSession({ ...ctx, cwd: team.dir });
  const board = openBoard(ctx, session.clone, session.config);
  await requireOpen({ ...session, board }, issue);
  const from = `${quoted(ctx.env.GITHUB_ACTOR ?? 'a person')}, by a workflow`;
  await board.apply(guidanceChange(ctx, { id: randomUUID(), issue, text: inputs.text }, from));
  const launch = new Links(ctx, team).workflow('Launch');
  return {
    headline: `Steered #${issue}.`,
    summary: [md`A running member passes it on at its next scan. If none runs, start ${launch}.`],
    outputs: { path: team.dir, changed: true },
  };
}
