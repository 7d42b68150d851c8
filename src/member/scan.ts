import { BOARD_DIR } from '../board/files/board-file.js';
import { concludeJob } from '../process/conclude.js';
import type { Job, Merge, Next, Step } from '../process/next.js';
import { afterMerge } from '../process/merge.js';
import { mayTake, nextFor } from '../process/plan.js';
import { UserError } from '../support/errors.js';
import { saveBoardSnapshot } from './board/agent-snapshot.js';
import type { ScannerSetup, ScanResult } from './scanner.js';
import type { Outcome } from './claims/claim-record.js';
import type { Abandoned, Claims } from './claims/claims.js';
import type { HeldClaim } from './claims/held-claim.js';
import { dispatchEvent } from './job/issue-prompt.js';
import type { Jobs } from './job/jobs.js';
import type { Merger } from './code/merger.js';
import { applyOutcome } from './job/outcomes.js';
import type { Planner, BoardState } from './planner.js';
import type { Revisions } from './revisions.js';

/** With more to do than this, a scan still ends, dispatches and gets logged. */
const MAX_TURNS = 20;
const MAX_STEPS_IN_A_TURN = 10;
/** Members that lose a race pick at random among this many, or they would all lose the next too. */
const SPREAD = 8;

interface Crew {
  setup: ScannerSetup;
  planner: Planner;
  claims: Claims;
  revisions: Revisions;
  merger: Merger;
  jobs: Jobs;
}

/** One scan: replays what was left in claims, takes the scanner's own steps, then dispatches. */
export class Scan {
  private readonly done: string[] = [];
  /** One issue's trouble does not hold up the others. */
  private readonly troubles = new Map<number, string>();
  /** The issues to leave alone for the rest of this scan. */
  private readonly passed = new Set<number>();
  private turns = 0;
  private isOutdated = false;
  private dispatched: { job: Job; head: string } | undefined;

  constructor(private readonly crew: Crew) {}

  async run(head: string, mayDispatch: boolean): Promise<ScanResult> {
    const { planner, jobs, claims, setup } = this.crew;
    const finished = await jobs.finish();
    if (finished) this.done.push(finished);
    let sight = await planner.look(finished ? await setup.clone.refresh() : head);
    let due = await this.dueAt(sight, mayDispatch);
    const lookAgain = async (): Promise<void> => {
      sight = await planner.lookAgain();
      due = await this.dueAt(sight, mayDispatch);
    };
    while (due.length > 0 || claims.isSurveyDue) {
      const hasReplayed = await this.survey();
      // What another member has just let go of is done, and claiming it costs more than a look.
      const mayBeStale = claims.areOthersAtWork && this.free(due).length > 0;
      if (hasReplayed || mayBeStale) await lookAgain();
      await this.round(this.free(due));
      if (!this.mayGoOn() || this.dispatched) break;
      await lookAgain();
      this.isOutdated = false;
    }
    await saveBoardSnapshot(setup.workspaceDir, sight.view.snapshot, sight.view.approvers);
    const result = await this.result(due);
    // Only after a scan that has acted is the workspace synced again before the hat.
    result.acted ||= await this.hasMissedFiles(head);
    return result;
  }

  /** Whether the dispatch rests on files, such as a design, that came in after the scan began. */
  private hasMissedFiles(head: string): Promise<boolean> {
    const seen = this.dispatched?.head ?? head;
    return this.crew.setup.clone.objects.differOutside(BOARD_DIR, head, seen);
  }

  private mayGoOn(): boolean {
    return this.isOutdated && this.turns <= 2 * MAX_TURNS && !this.crew.setup.signal.aborted;
  }

  private async dueAt(sight: BoardState, mayDispatch: boolean): Promise<Next[]> {
    const { planner, revisions } = this.crew;
    const agenda = planner.agenda(sight).filter(({ issue }) => !this.passed.has(issue.number));
    await revisions.preload(
      sight.head,
      agenda.filter((next) => next.type === 'review'),
    );
    const due: Next[] = [];
    for (const planned of agenda) {
      const next =
        planned.type === 'review'
          ? await this.guard(planned.issue.number, () => revisions.glance(sight, planned))
          : planned;
      if (next && this.isDue(next, mayDispatch)) due.push(next);
    }
    return due;
  }

  private isDue(next: Next, mayDispatch: boolean): boolean {
    if (next.type === 'job') return mayDispatch && this.isMine(next);
    return next.type === 'merge' ? !this.crew.merger.isResting(next) : next.type !== 'wait';
  }

  /** Clears up the claims that nobody holds any more. True if that has changed the board. */
  private async survey(): Promise<boolean> {
    const before = this.done.length;
    for (const abandoned of await this.crew.claims.survey()) {
      if (this.passed.has(abandoned.issue)) continue;
      await this.guard(abandoned.issue, () => this.clearUp(abandoned));
    }
    return this.done.length > before;
  }

  private free(due: Next[]): Next[] {
    return due.filter(
      ({ issue: { number } }) => !this.crew.claims.isTaken(number) && !this.passed.has(number),
    );
  }

  /** Works on one sight of the board until that is outdated. */
  private async round(free: Next[]): Promise<void> {
    const { setup } = this.crew;
    const steps = free.filter((next) => next.type !== 'job');
    await this.takeTurns(steps, () => this.turns < MAX_TURNS && !setup.signal.aborted);
    const jobs = free.filter((next) => next.type === 'job');
    await this.takeTurns(jobs, () => !this.isOutdated && !this.dispatched && !setup.signal.aborted);
  }

  private async takeTurns(queue: Next[], mayGoOn: () => boolean): Promise<void> {
    for (let spread = 1; queue.length > 0 && mayGoOn();) {
      const [next] = queue.splice(Math.floor(Math.random() * Math.min(spread, queue.length)), 1);
      if (next && (await this.guard(next.issue.number, () => this.turn(next))) === 'lost') {
        spread = SPREAD;
      }
    }
  }

  private async clearUp(abandoned: Abandoned): Promise<void> {
    const { claims, setup } = this.crew;
    const outcome = abandoned.record?.outcome ?? (await this.cutOff(abandoned));
    if (!outcome) return claims.drop(abandoned);
    const claim = await claims.takeOver(abandoned, outcome);
    if (!claim) return;
    try {
      const isApplied = await applyOutcome(setup, outcome);
      const what = abandoned.record?.outcome ? 'outcome replayed' : 'hat cut off';
      if (isApplied) this.done.push(`#${abandoned.issue} ${what}`);
      await claim.release();
    } finally {
      await claim.stopRenewing();
    }
  }

  /** What to note on an issue whose member has died under a hat. */
  private async cutOff({ issue, record }: Abandoned): Promise<Outcome | undefined> {
    if (!record?.isRunning) return undefined;
    const { sight, next } = await this.reread(issue);
    if (next?.type !== 'job' || next.hat !== record.hat) return undefined;
    const step = concludeJob(sight.view.process, next, record.member, { kind: 'cut-off' });
    return { change: step.change, notice: step.notice };
  }

  /** Claims an issue, reads it again, and does what it then needs. */
  private async turn(planned: Next): Promise<'lost' | undefined> {
    const { number } = planned.issue;
    const claim = await this.crew.claims.take(
      number,
      planned.type === 'job' ? planned.hat : undefined,
    );
    if (!claim) return 'lost';
    try {
      if (planned.type === 'job') await this.dispatch(planned, claim);
      else await this.advance(number, claim);
    } catch (error) {
      // A claim with an outcome stays, for the next scan to replay.
      if (!claim.hold.record.outcome) await claim.release().catch(() => undefined);
      await claim.stopRenewing();
      throw error;
    }
    if (this.dispatched) return undefined;
    await claim.release();
    this.isOutdated = true;
    this.turns++;
    return undefined;
  }

  private async dispatch(planned: Job, claim: HeldClaim): Promise<void> {
    const { sight, next } = await this.reread(planned.issue.number);
    if (next?.type !== 'job' || next.hat !== planned.hat || !this.isMine(next)) return;
    await this.crew.jobs.assign(next, claim, sight.view);
    this.dispatched = { job: next, head: sight.head };
  }

  private async advance(number: number, claim: HeldClaim): Promise<void> {
    const { setup } = this.crew;
    for (let steps = 0; steps < MAX_STEPS_IN_A_TURN; steps++) {
      const { sight, next } = await this.reread(number);
      const step = next?.type === 'merge' ? await this.merge(sight, next, claim) : next;
      if (step?.type !== 'step') return;
      const outcome = { change: step.change, notice: step.notice };
      // A change to the file board is one commit, so there is no half of it to replay.
      if (setup.teamConfig.board !== 'files' && !(await claim.commitTo(outcome))) return;
      if (!(await applyOutcome(setup, outcome))) break;
      this.done.push(step.summary);
      if (step.change.close) return;
    }
    this.passed.add(number);
  }

  private async merge(
    sight: BoardState,
    merge: Merge,
    claim: HeldClaim,
  ): Promise<Step | undefined> {
    const { merger } = this.crew;
    if (merger.isResting(merge)) return undefined;
    const result = await merger.run(merge, async () => {
      const { next } = await this.reread(merge.issue.number);
      return next?.type === 'merge' && next.commit === merge.commit && (await claim.renew());
    });
    const next = result && afterMerge(sight.view, merge, result);
    return next?.type === 'step' ? next : undefined;
  }

  /** What is next for a claimed issue. Another member may have moved it just before the claim. */
  private async reread(number: number): Promise<{ sight: BoardState; next: Next | undefined }> {
    const { planner, revisions, setup } = this.crew;
    const sight = await planner.lookAgain();
    const listed = sight.view.open.get(number);
    // GitHub's list of issues can lag behind an issue itself.
    const issue = setup.teamConfig.board === 'files' ? listed : await setup.board.issue(number);
    if (!issue || !listed || issue.status !== listed.status || issue.state !== 'open') {
      this.passed.add(number);
      return { sight, next: undefined };
    }
    const next = nextFor(sight.view, issue);
    return { sight, next: next.type === 'review' ? await revisions.resolve(sight, next) : next };
  }

  private isMine(job: Job): boolean {
    const { member, hats } = this.crew.setup;
    return mayTake(job, member, Object.keys(hats));
  }

  private async guard<T>(issue: number, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.crew.claims.lookForOwn();
      this.troubles.set(issue, error.message);
      this.passed.add(issue);
      return undefined;
    }
  }

  private async result(due: Next[]): Promise<ScanResult> {
    const { claims, setup } = this.crew;
    const job = this.dispatched?.job;
    const acted = this.done.length > 0;
    const [trouble] = [...this.troubles].map(([issue, message]) => `#${issue}: ${message}`);
    if (trouble && !acted && !job) throw new UserError(trouble);
    const lines = [
      job && `dispatched #${job.issue.number} at ${job.status} to ${job.hat}`,
      trouble,
      ...this.done,
    ];
    const summary = lines.filter(Boolean).join('; ') || 'no work found';
    if (job) {
      return {
        summary,
        acted,
        dispatch: { event: dispatchEvent(setup, job), issue: job.issue.number },
      };
    }
    const isHeldUp = due.some(({ issue }) => claims.isTaken(issue.number));
    const expectsWork = this.isOutdated || (isHeldUp && (await claims.anyLooksDead()));
    return { summary, acted, expectsWork };
  }
}
