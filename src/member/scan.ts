import { asidesOn } from '../process/asides.js';
import type { Job, Next, Proof } from '../process/next.js';
import { readClosedPulls } from '../project/review/closed-pulls.js';
import { UserError } from '../support/errors.js';
import { saveBoardSnapshot } from '../workspace/board-snapshot.js';
import { learnFrom, learnFromClosed } from '../workspace/learn.js';
import { clearUp } from './abandoned.js';
import { beforeCoach } from '../job/coach/gather.js';
import type { HeldClaim } from '../job/held-claim.js';
import { Readiness } from './readiness.js';
import type { Services } from './services.js';
import type { IssueError, ScheduleError } from './job-errors.js';
import type { Jobs } from './jobs.js';
import { type ScanResult, scanResult } from './scan-result.js';
import type { BoardState } from '../job/planner.js';
import { beforeHat } from '../project/review/before-work.js';
import { reread, takeStep } from '../job/steps.js';

/** With more to do than this, a scan still ends, dispatches and gets logged. */
const MAX_TURNS = 20;
const MAX_STEPS_IN_A_TURN = 10;
/** Members that lose a race pick at random among this many, or they would all lose the next too. */
const SPREAD = 8;

/** The board at one moment, and what this member may do on it. */
interface Look {
  board: BoardState;
  due: Next[];
}

/** A random pick never passes over a more urgent job. */
const rankOf = (next?: Next): string | undefined => (next?.type === 'job' ? next.priority : '');

/** One scan: replays what was left in claims, takes the steps that need no hat, then starts jobs. */
export class Scan {
  private readonly done: string[] = [];
  private readonly dispatched: Job[] = [];
  /** One issue's error does not hold up the others. */
  private readonly errors: (IssueError | ScheduleError)[] = [];
  /** The issues to leave alone for the rest of this scan. */
  private readonly skipped = new Set<number>();
  /** Those that had a job when the board was last read, so that the view of them is stale. */
  private inHand = new Set<number>();
  private turns = 0;
  private closedIssuesRead: Promise<void> | undefined;
  private readonly readiness: Readiness;

  constructor(
    private readonly services: Services,
    private readonly jobs: Jobs,
  ) {
    this.readiness = new Readiness(services, jobs);
  }

  async run(head: string): Promise<ScanResult> {
    const { jobs, services } = this;
    const { planner, claims, setup } = services;
    const hasGuided = jobs.only === undefined && (await jobs.postGuidance(services));
    const hasWaited = await jobs.resume(services, (job) => !this.readiness.lacksSandbox(job));
    // A job that ends during this scan is the next one's business, so no view of it is stale.
    this.inHand = jobs.issues;
    // `head` may have been read before a job that has just ended made its last commit.
    const isHeadOld = hasGuided || hasWaited || jobs.hasLogLines;
    // Where members race, the claims must be read before the board. This spares a second look.
    const surveysFirst = jobs.hasLogLines && claims.areOthersAtWork;
    if (surveysFirst) await this.clearAbandoned();
    const seen = await (isHeadOld ? planner.lookAgain() : planner.look(head));
    const filed = jobs.only === undefined ? await services.labelledPulls.attend(seen.view) : [];
    this.done.push(...filed);
    const board = filed.length > 0 ? await planner.lookAgain() : seen;
    await jobs.follow(services, board);
    await services.queues.follow(board.view);
    await this.answerComments(board);
    await services.budgets.endWaits();
    const { look, isSettled } = await this.work(await this.lookAt(board), surveysFirst);
    const { snapshot, approvers } = look.board.view;
    await saveBoardSnapshot(setup.workspaceDir, snapshot, approvers);
    const hasSchedules = jobs.only === undefined && !jobs.isCleaningUp;
    const round = hasSchedules ? await services.scheduler.run(jobs.errands) : undefined;
    this.done.push(...(round?.done ?? []));
    this.errors.push(...(round?.errors ?? []));
    for (const reason of round?.waits ?? []) this.readiness.pauseReasons.add(reason);
    return this.result(look.due, isSettled && !round?.expectsWork);
  }

  /** Lessons, and commands for somebody else. Neither needs a claim. */
  private async answerComments({ view }: BoardState): Promise<void> {
    const { setup, learntFrom } = this.services;
    for (const issue of view.snapshot.issues) {
      if (learntFrom.has(issue) || !this.jobs.isInScope(issue.number)) continue;
      await this.guard(issue.number, async () => {
        await learnFrom(setup, issue);
        for (const change of asidesOn(issue, view.approvers)) await setup.board.apply(change);
        learntFrom.add(issue);
      });
    }
  }

  /** Takes rounds of turns, each on a new look at the board, until one finds nothing to do. */
  private async work(look: Look, isSurveyed: boolean): Promise<{ look: Look; isSettled: boolean }> {
    const { claims, setup } = this.services;
    if (look.due.length === 0 && !claims.isSurveyDue) return { look, isSettled: true };
    const hasReplayed = !isSurveyed && (await this.clearAbandoned());
    // What another member has just let go of is done, and claiming it costs more than a look.
    const mayBeDone = !isSurveyed && claims.areOthersAtWork && this.unclaimed(look.due).length > 0;
    const fresh = hasReplayed || mayBeDone ? await this.lookAgain() : look;
    if (!(await this.round(fresh))) return { look: fresh, isSettled: true };
    if (this.turns > 2 * MAX_TURNS || setup.signal.aborted)
      return { look: fresh, isSettled: false };
    return this.work(await this.lookAgain(), false);
  }

  private async lookAgain(): Promise<Look> {
    this.inHand = this.jobs.issues;
    return this.lookAt(await this.services.planner.lookAgain());
  }

  private async lookAt(board: BoardState): Promise<Look> {
    const { planner, revisions, baseWatch } = this.services;
    const agenda = planner
      .agenda(board)
      .filter(({ issue }) => this.jobs.isInScope(issue.number))
      .filter(({ issue: { number } }) => !this.skipped.has(number) && !this.inHand.has(number));
    await revisions.begin(
      board.head,
      agenda.filter((next) => next.type === 'review'),
    );
    await this.jobs.strangers.prepareFor(agenda);
    const due: Next[] = [];
    const checked = new Set<number>();
    for (const planned of agenda) {
      const { number } = planned.issue;
      // What an issue needs next depends on how its base turns out.
      if (checked.has(number)) continue;
      if (planned.type === 'base-check') {
        if (!(await this.guard(number, () => baseWatch.isDue(planned)))) continue;
        checked.add(number);
      }
      const next =
        planned.type === 'review'
          ? await this.guard(number, () => revisions.previewFromCache(board, planned))
          : planned;
      if (next && this.mayStart(next)) due.push(next);
    }
    return { board, due };
  }

  private mayStart(next: Next): boolean {
    // A slot that came free during this scan is kept for the next, which sees what its issue needs.
    const leftAlone = [...this.inHand, ...this.dispatched.map(({ issue }) => issue.number)];
    return this.readiness.mayStart(next, leftAlone);
  }

  /** Clears up the claims that nobody holds any more. True if that has changed the board. */
  private async clearAbandoned(): Promise<boolean> {
    const before = this.done.length;
    const onDone = (line: string): void => void this.done.push(line);
    for (const abandoned of await this.services.claims.survey(this.inHand)) {
      if (this.skipped.has(abandoned.issue) || !this.jobs.isInScope(abandoned.issue)) continue;
      await this.guard(abandoned.issue, () => clearUp(this.services, abandoned, onDone));
    }
    return this.done.length > before;
  }

  private unclaimed(due: Next[]): Next[] {
    return due.filter(
      ({ issue: { number } }) => !this.services.claims.isTaken(number) && !this.skipped.has(number),
    );
  }

  /** Works on one look at the board. True if it has taken a turn, which outdates that look. */
  private async round({ board, due }: Look): Promise<boolean> {
    const { setup } = this.services;
    const before = this.turns;
    const free = this.unclaimed(due);
    const steps = free.filter((next) => next.type !== 'job');
    await this.takeTurns(board, steps, () => this.turns < MAX_TURNS && !setup.signal.aborted);
    const jobs = free.filter((next) => next.type === 'job');
    await this.takeTurns(board, jobs, () => this.turns === before && this.jobs.freeSlots > 0);
    return this.turns > before;
  }

  private async takeTurns(board: BoardState, queue: Next[], mayGoOn: () => boolean): Promise<void> {
    for (let spread = 1; queue.length > 0 && mayGoOn();) {
      const equals = queue.slice(0, spread).filter((each) => rankOf(each) === rankOf(queue[0]));
      const [next] = queue.splice(Math.floor(Math.random() * equals.length), 1);
      if (!next || !this.mayStart(next)) continue;
      const end = await this.guard(next.issue.number, () => this.turn(board, next));
      if (end === 'lost') spread = SPREAD;
    }
  }

  /** Claims an issue, reads it again, and does what it then needs. */
  private async turn(board: BoardState, planned: Next): Promise<'lost' | undefined> {
    const { number } = planned.issue;
    const isJob = planned.type === 'job';
    const claim = await this.services.claims.take(number, isJob ? planned.hat : undefined);
    if (!claim) return 'lost';
    try {
      const isHandedOn = await (isJob
        ? this.dispatch(planned, claim)
        : planned.type === 'base-check'
          ? this.jobs.startWithoutHat(this.services, planned, claim, board).then(() => true)
          : this.advance(number, claim));
      if (isHandedOn && isJob) return undefined;
      if (!isHandedOn) await claim.release();
    } catch (error) {
      // A claim with an outcome stays, for the next scan to replay.
      if (!claim.claimState.record.outcome) await claim.release().catch(() => undefined);
      await claim.stopRenewing();
      throw error;
    }
    this.turns++;
    return undefined;
  }

  /** True if a job now has the claim. */
  private async dispatch(planned: Job, claim: HeldClaim): Promise<boolean> {
    await (this.closedIssuesRead ??= learnFromClosed(this.services.setup, (since) =>
      readClosedPulls(this.services, since),
    ));
    const { board, next } = await this.reread(planned.issue.number);
    if (next?.type !== 'job' || next.hat !== planned.hat || !this.mayStart(next)) return false;
    const { projects } = this.services;
    const ready =
      (await beforeCoach(this.services, board, next)) ??
      (await beforeHat(projects, board.view, next));
    if (ready.type === 'proof') return this.prove(ready, claim, board);
    const job = ready.type === 'job' ? await this.services.budgets.plan(board, ready) : ready;
    this.skipped.add(next.issue.number);
    if (job.type === 'wait') {
      const reason = this.services.budgets.pauseReason(next);
      if (reason !== undefined) this.readiness.pauseReasons.add(reason);
      return false;
    }
    if (job.type === 'step') {
      if (await takeStep(this.services, job, claim)) this.done.push(job.summary);
      return false;
    }
    if (await this.jobs.startHat(this.services, job, claim, board)) this.dispatched.push(job);
    return true;
  }

  /** True if a merge or a check now has the claim. */
  private async advance(number: number, claim: HeldClaim): Promise<boolean> {
    for (let steps = 0; steps < MAX_STEPS_IN_A_TURN; steps++) {
      const { board, next } = await this.reread(number);
      if (next?.type === 'proof') return this.prove(next, claim, board);
      if (next?.type === 'merge' || next?.type === 'gate-check') {
        if (!this.mayStart(next)) break;
        await this.jobs.startWithoutHat(this.services, next, claim, board);
        return true;
      }
      if (next?.type !== 'step') return false;
      if (!(await takeStep(this.services, next, claim))) break;
      this.done.push(next.summary);
      if (next.change.close) return false;
    }
    this.skipped.add(number);
    return false;
  }

  /** True if the proof now has the claim. */
  private async prove(proof: Proof, claim: HeldClaim, board: BoardState): Promise<boolean> {
    if (!this.readiness.mayProve) {
      this.skipped.add(proof.issue.number);
      return false;
    }
    await this.jobs.startWithoutHat(this.services, proof, claim, board);
    // Outside a shift it has ended by now, and the next look finds the step that waited for it.
    this.turns++;
    return true;
  }

  private async reread(number: number): ReturnType<typeof reread> {
    const found = await reread(this.services, number);
    if (!found.next) this.skipped.add(number);
    return found;
  }

  private async guard<T>(issue: number, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.services.claims.lookForOwn();
      this.errors.push({ issue, error });
      this.skipped.add(issue);
      return undefined;
    }
  }

  private async result(due: Next[], isSettled: boolean): Promise<ScanResult> {
    const { jobs, done, dispatched, errors } = this;
    const { claims } = this.services;
    const busy = jobs.running.map(
      ({ work }) => `#${work.issue.number} ${work.type === 'job' ? work.hat : work.type} under way`,
    );
    const met = [...errors, ...jobs.drainErrors()];
    const result = scanResult({ ended: jobs.drainLogLines(), done, dispatched, busy, met });
    const isHeldUp = !jobs.areRunning && due.some(({ issue }) => claims.isTaken(issue.number));
    const expectsWork =
      result.expectsWork || !isSettled || (isHeldUp && (await claims.anyLooksDead()));
    return { ...result, expectsWork, pauseReasons: [...this.readiness.pauseReasons] };
  }
}
