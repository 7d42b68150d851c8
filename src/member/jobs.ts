import { isAsExpected } from '../board/change.js';
import { contentHash } from '../board/content-hash.js';
import type { BaseCheck, Job, Merge } from '../process/next.js';
import { utcStamp } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { describeFailure, UserError } from '../support/errors.js';
import { saveBoardSnapshot } from '../workspace/board-snapshot.js';
import { HeldClaim } from '../job/held-claim.js';
import type { Services } from './services.js';
import { cooldownMsOf } from '../workspace/pace.js';
import type { BoardState } from '../job/planner.js';
import type { RunningMember } from './shift/running-member.js';
import type { TeamSync } from '../workspace/team-sync.js';
import type { Agents } from '../job/agents.js';
import { type Assignment, Progress } from '../job/assignment.js';
import { runBaseCheck } from '../job/base-job.js';
import { runJob } from '../job/job.js';
import type { FirstStart, Handout, JobFolder } from '../job/job-context.js';
import { runMerge } from '../job/merge-job.js';
import { jobFolderNumbers, OwnFolder } from '../job/own-folder.js';
import { JobErrors } from './job-errors.js';
import { WorkspaceFolder } from '../job/workspace-folder.js';

const SHORTEST_MERGE_LEAD_MS = 10_000;
const STUCK_AFTER = 3;

export interface JobsOptions {
  /** The running member. Without one, a scan waits for each job, and starts no agent. */
  shift?: { member: RunningMember; agents: Agents; pauseReason: () => string | undefined };
  /** Takes the next job in place of an agent. */
  handOut?: (handout: Handout) => void;
  onEnd?: (isFinished: boolean) => void;
  onError?: (error: unknown) => void;
  /** An issue's job keeps ending in an error. */
  onStuck?: (issue: number, message: string) => Promise<void>;
}

/** A job that has a claim and a folder. It may be waiting to be taken up again. */
interface HeldJob {
  work: Job | Merge | BaseCheck;
  folder: JobFolder;
  assignment?: ReturnType<typeof openAssignment>;
  run?: { since: string; began: number; cancel: AbortController; done: Promise<void> };
  /** After an error, until the next try. Its claim lives on, so that nobody pays for it again. */
  stuck?: { claim: HeldClaim; isOnBoard: boolean };
}

/** The jobs that a member has in hand, by issue: it starts them, ends them and takes them up again. */
export class Jobs {
  private readonly entries = new Map<number, HeldJob>();
  private readonly errors: JobErrors;
  /** By issue: the jobs that held all that was left of its budget. */
  private readonly aheadOf = new Map<number, Job[]>();
  private logLines: string[] = [];
  private hasLoaded = false;

  constructor(
    private readonly ctx: Context,
    private readonly sync: TeamSync,
    private readonly options: JobsOptions,
  ) {
    this.errors = new JobErrors(ctx.clock, options.shift !== undefined);
  }

  get areRunning(): boolean {
    return this.running.length > 0;
  }

  get hasLogLines(): boolean {
    return this.logLines.length > 0;
  }

  /** A merge takes no slot, and neither does a job that waits for its next try. */
  get freeSlots(): number {
    const slots = this.options.shift ? this.sync.state.memberConfig.slots : 1;
    const busy = [...this.entries.values()].filter(
      ({ work, stuck }) => work.type === 'job' && !stuck,
    );
    return slots - busy.length;
  }

  /** Each issue of `keptFor` whose job has ended still counts as having a slot. */
  hasSlotFor({ project }: Job, keptFor: number[]): boolean {
    const { issues } = this;
    const kept = new Set(keptFor.filter((issue) => !issues.has(issue)));
    // A stuck job counts against its project's slots: the next would likely be paid for and get stuck too.
    const heldUp = [...this.entries.values()].filter(
      ({ work, stuck }) => stuck?.isOnBoard && work.project === project,
    );
    return this.freeSlots > heldUp.length + kept.size;
  }

  /** The issues that a scan is to leave alone: those in hand, and those that rest after an error. */
  get issues(): Set<number> {
    return new Set([...this.entries.keys(), ...this.errors.backingOff]);
  }

  /** Those that are running. */
  list(): { issue: number; work: HeldJob['work']; since: string }[] {
    return [...this.entries].flatMap(([issue, { work, run }]) =>
      run ? [{ issue, work, since: run.since }] : [],
    );
  }

  /** The jobs that hold a share of an issue's budget, which the board does not show yet. */
  get shares(): Job[] {
    return [...this.entries.values()].flatMap(({ work }) =>
      work.type === 'job' && work.budgetUsd !== undefined ? work : [],
    );
  }

  /** Keeps a job from being claimed again until one of `ahead` has ended. */
  waitForShares({ issue }: Job, ahead: Job[]): void {
    this.aheadOf.set(issue.number, ahead);
  }

  waitsForShares({ issue }: Job): boolean {
    const isWaiting = this.aheadOf.get(issue.number)?.every((job) => this.shares.includes(job));
    if (!isWaiting) this.aheadOf.delete(issue.number);
    return isWaiting === true;
  }

  /** Why no hat may start now, or not this one. */
  pauseReason(hat?: string): string | undefined {
    const { shift, handOut } = this.options;
    if (!shift) return handOut ? undefined : 'cleaning up after a crash';
    return shift.pauseReason() ?? shift.agents.pauseReason(hat);
  }

  /** A hat that starts after a merge builds on it, which spares a conflict. So a merge gets a lead. */
  get isMergeAhead(): boolean {
    const leadMs = Math.max(cooldownMsOf(this.sync.config), SHORTEST_MERGE_LEAD_MS);
    const now = performance.now();
    return this.running.some(({ work, run }) => work.type === 'merge' && now - run.began < leadMs);
  }

  /** Two merges in one project would only race for its branches, and two checks of its base say the same. */
  isMerging(project: string | undefined): boolean {
    return this.running.some(({ work }) => work.type !== 'job' && work.project === project);
  }

  /** What has ended since the last call, as lines for the log. */
  drainLogLines(): string[] {
    return this.logLines.splice(0);
  }

  /** The errors since the last call, and those that keep issues resting. */
  takeErrors(): string[] {
    return this.errors.takeLines();
  }

  async allEnded(): Promise<void> {
    await Promise.all(this.running.map(({ run }) => run.done));
    for (const { stuck } of this.entries.values()) await stuck?.claim.stopRenewing();
  }

  /** False if the job has failed by the time this returns. */
  async start(services: Services, job: Job, claim: HeldClaim, board: BoardState): Promise<boolean> {
    const { shift } = this.options;
    const grant = shift?.agents.grant(job.hat, this.freeSlots);
    // A home that is away just now does not hold the hat back: the claim has a timeout to live.
    const mayStart = (): Promise<boolean> => claim.renew({ isRunning: true }).catch(() => true);
    const agent = shift &&
      grant && { grant, engine: shift.member.engine, mayStart, signal: claim.signal };
    const folder = shift ? this.freeFolder() : new WorkspaceFolder(this.ctx, this.sync);
    const assignment = openAssignment(folder, { claimState: claim.claimState, job });
    const start = { ...board, runner: agent ?? ('person' as const) };
    await this.launch({ work: job, folder, assignment }, claim, (cancel) =>
      this.work(services, { folder, progress: assignment.progress, claim, cancel, start }).finally(
        () => grant?.end(assignment.progress.work.ran?.result),
      ),
    );
    return this.entries.has(job.issue.number);
  }

  async merge(
    services: Services,
    merge: Merge,
    claim: HeldClaim,
    board: BoardState,
  ): Promise<void> {
    const folder = this.freeFolder();
    await this.launch({ work: merge, folder }, claim, (cancel) =>
      runMerge(services, { merge, view: board.view, claim, folder, cancel }),
    );
  }

  async checkBase(services: Services, base: BaseCheck, claim: HeldClaim): Promise<void> {
    const folder = this.freeFolder();
    await this.launch({ work: base, folder }, claim, (cancel) =>
      runBaseCheck(services, { base, claim, folder, cancel }),
    );
  }

  /**
   * Goes on with the jobs that an error, a kill or a person's `board scan` has left unfinished.
   * True if it has waited for one, so that the board may have changed.
   */
  async resume(services: Services): Promise<boolean> {
    await this.load();
    // The claim of an issue that has rested may hold an outcome to replay.
    if (this.errors.wake()) services.claims.lookForOwn();
    const waits = !this.options.shift && this.entries.size > 0;
    for (const [issue, entry] of [...this.entries]) {
      const { folder, assignment, run } = entry;
      if (run || !assignment || this.errors.backingOff.includes(issue)) continue;
      await entry.stuck?.claim.stopRenewing();
      entry.stuck = undefined;
      const claim = new HeldClaim(services.setup.clone, assignment.claimState).startRenewing();
      await this.launch(entry, claim, (cancel) =>
        this.work(services, {
          folder,
          progress: assignment.progress,
          claim,
          cancel,
          start: undefined,
        }),
      );
    }
    return waits;
  }

  /** Ends each job whose issue a person has closed, moved or edited. The others get the new board. */
  async follow({ setup }: Services, { view }: BoardState): Promise<void> {
    for (const [issue, { stuck }] of this.entries) {
      if (stuck) stuck.isOnBoard = view.open.has(issue);
    }
    for (const { work, folder, assignment, run } of this.running) {
      // From here on the board itself refuses an outcome that a person has overtaken.
      if (assignment?.progress.work.ended) continue;
      const { number, status } = work.issue;
      const expected = { status, contentHash: contentHash(work.issue) };
      const listed = view.open.get(number);
      if (listed && isAsExpected(listed, { expected })) {
        // Until its hat starts, the folder is still being laid out.
        const isWorn = assignment?.progress.work.started && !assignment.progress.work.ran;
        if (isWorn) await saveBoardSnapshot(folder.dir, view.snapshot, view.approvers);
        continue;
      }
      try {
        // A list can lag, so the issue itself decides. One that is off the list has left the intake.
        const issue = await setup.board.issue(number);
        if (!listed || !issue || !isAsExpected(issue, { expected })) run.cancel.abort();
      } catch (error) {
        // An issue that cannot be read just now has not been changed.
        if (!(error instanceof UserError)) throw error;
      }
    }
  }

  private get running(): (HeldJob & Required<Pick<HeldJob, 'run'>>)[] {
    return [...this.entries.values()].flatMap(({ run, ...rest }) =>
      run ? [{ ...rest, run }] : [],
    );
  }

  private async work(
    { setup, projects }: Services,
    given: {
      folder: JobFolder;
      progress: Progress;
      claim: HeldClaim;
      cancel: AbortSignal;
      start: FirstStart | undefined;
    },
  ): Promise<string | undefined> {
    const { job } = given.progress.work;
    const member = this.options.shift?.member;
    const code = job.code && projects.codeOf(job.project);
    if (given.start && job.code === 'write' && !code) {
      setup.ctx.report.warn(
        `#${job.issue.number} has no project with a URL, so ${job.hat} has no code to work on. Connect one with 'add-project'.`,
      );
    }
    const context = {
      ...given,
      code,
      setup: setup.memberConfig.slots > 1 ? labelled(setup, job.issue.number) : setup,
      isOutOfTime: () => member?.isOutOfTime ?? false,
      fail: (message: string) => member?.fail(message),
    };
    const end = await runJob(context);
    if (typeof end === 'string') return end;
    this.options.handOut?.(end);
    return undefined;
  }

  private async launch(
    entry: HeldJob,
    claim: HeldClaim,
    work: (cancel: AbortSignal) => Promise<string | undefined>,
  ): Promise<void> {
    const { number } = entry.work.issue;
    const cancel = new AbortController();
    let isFinished = false;
    const done = work(cancel.signal)
      .then(
        (line) => {
          this.errors.forget(number);
          isFinished = line !== undefined;
          if (line !== undefined) this.logLines.push(line);
          // A job that was handed out keeps its slot.
          return line === undefined && entry.work.type === 'job';
        },
        (error: unknown) => this.postpone(entry, claim, error),
      )
      .then(async (isKept) => {
        if (isKept && this.options.shift) entry.stuck = { claim, isOnBoard: true };
        else await claim.stopRenewing();
        entry.run = undefined;
        if (!isKept) this.entries.delete(number);
        this.options.onEnd?.(isFinished);
      });
    entry.run = { since: utcStamp(this.ctx.clock.now()), began: performance.now(), cancel, done };
    this.entries.set(number, entry);
    if (!this.options.shift) await done;
  }

  /** After an error. True if the job is kept, to go on from its last stage. */
  private async postpone(
    { work, assignment }: HeldJob,
    claim: HeldClaim,
    error: unknown,
  ): Promise<boolean> {
    const { number } = work.issue;
    const message = describeFailure(error);
    const inARow = this.errors.add(number, message, cooldownMsOf(this.sync.config));
    if (inARow === STUCK_AFTER) await this.options.onStuck?.(number, message);
    this.options.onError?.(error);
    // An outcome in the claim is the next scan's to replay.
    if (claim.claimState.record.outcome) return false;
    if (assignment?.progress.work.started) return true;
    await claim.release().catch(() => undefined);
    return false;
  }

  private async load(): Promise<void> {
    if (this.hasLoaded) return;
    const { ctx, sync } = this;
    const numbers = await jobFolderNumbers(sync.workspace.dir);
    const own = numbers.map((number) => new OwnFolder(ctx, sync, number));
    for (const folder of [new WorkspaceFolder(ctx, sync), ...own]) {
      const assignment = await folder.assignment.read();
      if (!assignment) continue;
      const { job } = assignment;
      this.entries.set(job.issue.number, {
        work: job,
        folder,
        assignment: openAssignment(folder, assignment),
      });
    }
    this.hasLoaded = true;
  }

  /** The lowest number, so that a member with one job at a time keeps one path. */
  private freeFolder(): OwnFolder {
    const taken = [...this.entries.values()].map(({ folder }) => folder.dir);
    for (let number = 1; ; number++) {
      const folder = new OwnFolder(this.ctx, this.sync, number);
      if (!taken.includes(folder.dir)) return folder;
    }
  }
}

function openAssignment(
  folder: JobFolder,
  { claimState, ...work }: Assignment,
): { claimState: Assignment['claimState']; progress: Progress } {
  const progress = new Progress(work, (now) => folder.assignment.write({ claimState, ...now }));
  return { claimState, progress };
}

/** Where agents print side by side, each line says whose it is. */
function labelled(setup: Services['setup'], issue: number): Services['setup'] {
  const { report } = setup.ctx;
  const output = (text: string): void => report.output(text.replace(/^(?=.)/gm, `#${issue} | `));
  const own = { info: report.info.bind(report), warn: report.warn.bind(report), output };
  return { ...setup, ctx: { ...setup.ctx, report: own } };
}
