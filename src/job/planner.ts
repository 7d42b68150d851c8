import type { Snapshot } from '../board/board.js';
import { withEpicsOfBlockers } from '../process/blockers.js';
import type { Next } from '../process/next.js';
import { plan } from '../process/plan.js';
import { baseChecks } from '../process/red-base.js';
import { configFacts, type View, viewOf } from '../process/view.js';
import type { ProcessSetup } from '../workspace/setup.js';

export type PlannerSetup = Pick<ProcessSetup, 'ctx' | 'clone' | 'board' | 'teamConfig' | 'process'>;

/** The process and the board at one commit of the home. */
export interface BoardState {
  head: string;
  view: View;
}

/** Reads the board, and plans only when that has changed. */
export class Planner {
  private view: View | undefined;
  private planned: { view: View; nexts: Next[] } | undefined;

  constructor(private readonly setup: PlannerSetup) {}

  async look(head: string): Promise<BoardState> {
    const { board, teamConfig, process } = this.setup;
    const snapshot = await board.scan(head);
    if (this.view?.snapshot.version !== snapshot.version) {
      this.reportProblems(snapshot);
      const whole = await withEpicsOfBlockers(board, snapshot);
      this.view = viewOf({ process, snapshot: whole, ...configFacts(teamConfig) });
    }
    return { head, view: this.view };
  }

  /** The board as it is now. */
  async lookAgain(): Promise<BoardState> {
    return this.look(await this.setup.clone.refresh());
  }

  /** What is to be done, in order. Issues that only wait are left out. */
  agenda({ view }: BoardState): Next[] {
    if (this.planned?.view !== view) {
      const nexts = plan(view).filter(({ type }) => type !== 'wait');
      this.planned = { view, nexts: [...baseChecks(view), ...nexts] };
    }
    return this.planned.nexts;
  }

  private reportProblems({ problems }: Snapshot): void {
    const known = new Set(this.view?.snapshot.problems);
    for (const problem of problems) {
      if (!known.has(problem)) this.setup.ctx.report.warn(problem);
    }
  }
}
