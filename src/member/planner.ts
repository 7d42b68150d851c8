import type { Snapshot } from '../board/board.js';
import { BOARD_DIR } from '../board/files/board-file.js';
import { withEpicsOfBlockers } from '../process/blockers.js';
import type { Next } from '../process/next.js';
import { plan } from '../process/plan.js';
import { parseProcess, type Process } from '../process/process.js';
import { type View, viewOf } from '../process/view.js';
import { UserError } from '../support/errors.js';
import { PROCESS_FILE } from '../support/file-names.js';
import type { ScannerSetup } from './scanner.js';

const VERSIONS_TO_TRY = 20;

export type PlannerSetup = Pick<ScannerSetup, 'ctx' | 'clone' | 'board' | 'teamConfig'>;

/** The process and the board at one commit of the home. */
export interface BoardState {
  head: string;
  view: View;
}

/** Reads the process and the board from the home, and only what has changed. */
export class Planner {
  private loaded: { head: string; text: string | undefined; process: Process } | undefined;
  private view: View | undefined;
  private planned: { view: View; nexts: Next[] } | undefined;

  constructor(private readonly setup: PlannerSetup) {}

  look(head: string): Promise<BoardState> {
    return this.sightOf(head, this.processAt(head));
  }

  /** The board as it is now, under the process as last read. */
  async lookAgain(): Promise<BoardState> {
    const head = await this.setup.clone.refresh();
    return this.sightOf(head, this.loaded?.process ?? this.processAt(head));
  }

  /** The process as last read, for which the board need not be reachable. */
  async process(): Promise<Process> {
    return this.loaded?.process ?? this.processAt(await this.setup.clone.refresh());
  }

  /** What is to be done, in order. Issues that only wait are left out. */
  agenda({ view }: BoardState): Next[] {
    if (this.planned?.view !== view) {
      this.planned = { view, nexts: plan(view).filter(({ type }) => type !== 'wait') };
    }
    return this.planned.nexts;
  }

  private async sightOf(head: string, wanted: Process | Promise<Process>): Promise<BoardState> {
    const { board, teamConfig } = this.setup;
    const [process, snapshot] = await Promise.all([wanted, board.scan(head)]);
    if (this.view?.process !== process || this.view.snapshot.version !== snapshot.version) {
      this.reportProblems(snapshot);
      const projects = Object.keys(teamConfig.projects);
      const whole = await withEpicsOfBlockers(board, snapshot);
      this.view = viewOf({ process, snapshot: whole, approvers: teamConfig.approvers, projects });
    }
    return { head, view: this.view };
  }

  /** A broken process.yml is reported, once, and the last good one stays in force. */
  private async processAt(head: string): Promise<Process> {
    const { loaded } = this;
    if (loaded && !(await this.setup.clone.objects.differOutside(BOARD_DIR, loaded.head, head))) {
      loaded.head = head;
      return loaded.process;
    }
    let text: string | undefined;
    let process: Process;
    try {
      text = await this.setup.clone.objects.readText(head, PROCESS_FILE);
      const known = this.loaded?.text === text ? this.loaded?.process : undefined;
      process = known ?? parseProcess(text ?? '');
    } catch (error) {
      const good = error instanceof UserError && (await this.lastGood(head));
      if (!good) throw error;
      this.setup.ctx.report.warn(`${error.message} The last good ${PROCESS_FILE} stays in force.`);
      process = good;
    }
    this.loaded = { head, text, process };
    return process;
  }

  /** Taken from the history, so that all members agree, also one that has only just started. */
  private async lastGood(head: string): Promise<Process | undefined> {
    const { git, objects } = this.setup.clone;
    const commits = await git.run(['rev-list', `-${VERSIONS_TO_TRY}`, head, '--', PROCESS_FILE]);
    for (const commit of commits.split('\n').filter(Boolean)) {
      try {
        return parseProcess((await objects.readText(commit, PROCESS_FILE)) ?? '');
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
      }
    }
    return undefined;
  }

  private reportProblems({ problems }: Snapshot): void {
    const known = new Set(this.view?.snapshot.problems);
    for (const problem of problems) {
      if (!known.has(problem)) this.setup.ctx.report.warn(problem);
    }
  }
}
