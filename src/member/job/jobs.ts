import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { HatResult, HatSetting, LoopEvent } from '../../loop/supervisor.js';
import { type HatEnding, concludeJob } from '../../process/conclude.js';
import type { Job } from '../../process/next.js';
import type { View } from '../../process/view.js';
import type { ScannerSetup } from '../scanner.js';
import { type Assignment, assignmentFile } from './assignment.js';
import { Drafts } from './drafts.js';
import { attemptOf, CUT_OFF, markStart, resultLeftBehind } from './hat-ending.js';
import { HeldClaim } from '../claims/held-claim.js';
import { isDispatch, issueParts, REPORT_FILE } from './issue-prompt.js';
import { applyOutcome } from './outcomes.js';
import type { Planner } from '../planner.js';
import type { Projects } from '../code/projects.js';
import type { StateFile } from './state-file.js';
import { TeamCheckout } from './team-files.js';

/** An outcome was paid for, so it is given up only when its checks seem to be what kills. */
const MAX_RECHECKS = 3;

/**
 * A member's one job, from its dispatch until its outcome is on the board. Each stage is on disk
 * first and can be repeated, so the next process goes on from wherever this one is killed.
 */
export class Jobs {
  private readonly file: StateFile<Assignment>;
  /** What this process has dispatched. */
  private current: { assignment: Assignment; claim: HeldClaim; view: View } | undefined;

  constructor(
    private readonly setup: ScannerSetup,
    private readonly planner: Planner,
    private readonly projects: Projects,
  ) {
    this.file = assignmentFile(setup.clone);
  }

  async assign(job: Job, claim: HeldClaim, view: View): Promise<void> {
    const code = job.code && this.projects.codeOf(job.project);
    if (job.code === 'write' && !code) {
      this.setup.ctx.report.warn(
        `#${job.issue.number} has no project with a URL, so ${job.hat} has no code to work on. Connect one with 'add-project'.`,
      );
    }
    const footing = await code?.open(job.issue.number, job.parent);
    const assignment = { hold: claim.hold, job, footing };
    await this.file.write(assignment);
    this.current = { assignment, claim, view };
  }

  async prepare(hat: string, events: LoopEvent[], isByHand = false): Promise<HatSetting | 'skip'> {
    if (!this.current || this.current.assignment.job.hat !== hat) {
      // A dispatch from before a restart has no claim behind it any more.
      return events.length > 0 && events.every(isDispatch) ? 'skip' : {};
    }
    const { assignment, claim, view } = this.current;
    const { job, footing } = assignment;
    if (claim.signal.aborted) return 'skip';
    await rm(join(this.setup.workspaceDir, REPORT_FILE), { force: true, recursive: true });
    assignment.started = { ...(await markStart(this.setup, job)), isByHand };
    await this.file.write(assignment);
    const code = footing && job.checks ? this.projects.codeOf(job.project) : undefined;
    const parts = await issueParts(this.setup, view, job);
    // A home that is away just now does not hold the hat back: the claim has a timeout to live.
    const isOurs = isByHand || (await claim.renew({ isRunning: true }).catch(() => true));
    return isOurs ? { parts, checks: code?.checks ?? [], signal: claim.signal } : 'skip';
  }

  /** Whether this hat's turn is the one that the member's job waits for. */
  async awaits(hat: string): Promise<boolean> {
    const assignment = await this.file.read();
    return !!assignment?.started && !assignment.ended && assignment.job.hat === hat;
  }

  /** Sees the job through, if there is one, and returns a line for the log. */
  async finish(result?: HatResult): Promise<string | undefined> {
    const assignment = await this.file.read();
    const held = this.current?.claim;
    this.current = undefined;
    if (!assignment) return held?.release().then(() => undefined);
    const claim = held ?? new HeldClaim(this.setup.clone, assignment.hold).startRenewing();
    try {
      // A hat that we ended ourselves has not failed.
      const wasCutOff = claim.signal.aborted && result?.kind !== 'succeeded';
      if (!assignment.ended) await this.recordEnding(assignment, wasCutOff ? CUT_OFF : result);
      return await this.settle(assignment, claim);
    } finally {
      await claim.stopRenewing();
    }
  }

  /** A job whose hat has started stays on disk, with its claim, for the process that concludes it. */
  async close(): Promise<void> {
    if (this.current && !this.current.assignment.started) await this.finish();
    await this.current?.claim.stopRenewing();
  }

  private async recordEnding(assignment: Assignment, given?: HatResult): Promise<void> {
    const { setup } = this;
    const { job, started } = assignment;
    const team = new TeamCheckout(setup.ctx, setup.workspaceDir);
    const result = given ?? (await this.recheck(assignment));
    let base = started?.teamHead;
    if (base && !given) base = await team.resume(base, job.writes, started?.setAside);
    const harvest = base === undefined ? undefined : await team.harvest(base, job.writes);
    const files = harvest?.files ?? {};
    // An outcome that was found after a crash is worth nothing without its documents.
    const isWhole = given ?? (job.writes.length === 0 || Object.keys(files).length > 0);
    const attempt = await attemptOf(setup, job, isWhole ? result : CUT_OFF, harvest?.dropped ?? []);
    const hasDied = !given && started && !started.isByHand;
    assignment.ended = { attempt: attempt ?? (hasDied ? { kind: 'cut-off' } : undefined), files };
    await new Drafts(setup.workspaceDir, job).keep(files);
    await this.file.write(assignment);
    if (base && harvest) await team.reset(base);
  }

  private async recheck(assignment: Assignment): Promise<HatResult> {
    const { job, footing, started } = assignment;
    const { rechecks = 0, isByHand } = started ?? {};
    if (!started || (rechecks >= MAX_RECHECKS && !isByHand)) return CUT_OFF;
    await this.file.write({ ...assignment, started: { ...started, rechecks: rechecks + 1 } });
    try {
      const code = footing && this.projects.codeOf(job.project);
      return await resultLeftBehind(this.setup, assignment, code);
    } finally {
      await this.file.write(assignment);
    }
  }

  private async settle(assignment: Assignment, claim: HeldClaim): Promise<string> {
    const { job, started, ended } = assignment;
    const about = `#${job.issue.number} ${job.hat}`;
    const pushed = await this.pushWork(assignment, claim);
    const attempt = ended?.attempt && (pushed.failure ?? ended.attempt);
    if (!attempt || pushed.rescuedTo) {
      await claim.release();
      await this.file.remove();
      if (pushed.rescuedTo) return `${about} lost its claim; its work is on ${pushed.rescuedTo}`;
      return `${about} was interrupted${pushed.failure ? `. ${pushed.failure.reason}` : ''}`;
    }
    const process = await this.planner.process();
    const { change, notice, summary } = concludeJob(process, job, this.setup.member, attempt);
    const isFailure = attempt.kind === 'cut-off' || change.comments[0]?.note?.type === 'failure';
    const files = isFailure ? undefined : ended.files;
    const outcome = { change, notice, files, base: started?.teamHead };
    const counts = await claim.commitTo(outcome);
    await this.file.remove();
    if (!counts) return `${about} lost its claim, so its outcome does not count`;
    const isApplied = await applyOutcome(this.setup, outcome);
    if (isApplied && files) await new Drafts(this.setup.workspaceDir, job).discard(files);
    await claim.release();
    return isApplied ? summary : `${about}: a person's change wins, so its outcome is dropped`;
  }

  private async pushWork(
    { job, footing, started }: Assignment,
    claim: HeldClaim,
  ): Promise<{ failure?: HatEnding & { kind: 'failed' }; rescuedTo?: string }> {
    const code = this.projects.codeOf(job.project);
    if (!code || !footing || !started || job.code !== 'write') return {};
    const work = await code.collect(job.issue, footing, job.hat);
    if (work === undefined) return {};
    // A renewal just before the push proves the claim, and leaves it a whole timeout to live.
    const isOurs = await claim.renew({ isRunning: false }).catch(async (error: unknown) => {
      // This machine may be gone before the home is back.
      await code.rescue(job.issue.number, work);
      throw error;
    });
    if (!isOurs) return { rescuedTo: await code.rescue(job.issue.number, work) };
    const reason = await code.deliver(job.issue, footing, work);
    return reason === undefined ? {} : { failure: { kind: 'failed', reason } };
  }
}
