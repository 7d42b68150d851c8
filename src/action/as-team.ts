// The Manage form writes to the board as the team, since a workflow's token is no person's.
// Only somebody with write permission can start a workflow.
import { type BoardSession, openBoardSession } from '../operator/session.js';
import { quoted } from '../process/step.js';
import { UsageError } from '../support/errors.js';
import { openBoard } from '../team/open-board.js';
import { Links } from './links.js';
import { locateTeam } from './locate.js';
import { md } from './markdown.js';
import type { ActionResult, ActionStep } from './step.js';

interface AsTeam {
  session: BoardSession;
  dir: string;
  /** Who has started the workflow. */
  person: string;
  /** The step's result once it has left work on the board. */
  leftWork: (headline: string) => ActionResult;
}

export async function openAsTeam(step: ActionStep): Promise<AsTeam> {
  const { ctx } = step;
  const team = await locateTeam(step);
  const session = await openBoardSession({ ...ctx, cwd: team.dir });
  const launch = new Links(ctx, team).workflow('Launch');
  return {
    session: { ...session, board: openBoard(ctx, session.clone, session.config) },
    dir: team.dir,
    person: `${quoted(ctx.env.GITHUB_ACTOR ?? 'a person')}, by a workflow`,
    leftWork: (headline) => ({
      headline,
      summary: [md`A running member takes it at its next scan. If none runs, start ${launch}.`],
      outputs: { path: team.dir, changed: true },
    }),
  };
}

export function issueNumberIn({ command, change }: { command: string; change: string }): number {
  const number = Number(/^#?([1-9]\d{0,8})$/.exec(change)?.[1]);
  if (number) return number;
  throw new UsageError(`For ${command}, give the input 'change' an issue's number.`);
}
