import { isDeepStrictEqual } from 'node:util';
import type { Question } from '../human/channel.js';
import type { Notice } from '../human/notice.js';
import type { AgentGrant } from '../job/job-context.js';
import { memberTurnFolder } from '../job/turn-folder.js';
import { backendLabel, escalated } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import type { HatResult } from '../loop/hat-result.js';
import { openRun } from '../loop/open-run.js';
import { pauseOfWaiting, nextTurn } from '../loop/routing.js';
import type { Note } from '../loop/run-state.js';
import { type LoopOptions, noteParts, type Run } from '../loop/run.js';
import { HUMAN_INTERACT } from '../loop/topics.js';
import type { Job } from '../process/next.js';
import { countSetbacks } from '../process/setbacks.js';
import type { Context } from '../support/context.js';
import { formatDuration } from '../support/duration.js';
import { isOutage, UserError } from '../support/errors.js';
import { shortHash } from '../support/hash.js';
import type { MemberState } from '../workspace/team-sync.js';
import { POLL_LOGS } from './poll-log.js';
import type { RunningMember } from './shift/running-member.js';
import type { Guidance } from './tell-hat.js';

/** A member's ralph.yml without the hats that no event may start: the scanner, and the process's. */
export function outsideProcess(config: LoopConfig, state: MemberState): LoopConfig {
  const taken = Object.values(state.process?.statuses ?? {}).map(({ hat }) => hat);
  const hats = Object.entries(config.hats).filter(
    ([id]) => id !== state.memberConfig.scanner && !taken.includes(id),
  );
  return {
    ...config,
    hats: Object.fromEntries(hats),
    event_loop: { ...config.event_loop, persistent: true },
  };
}

/**
 * What all of a member's agents share, in jobs and in the hat loop: the budget, the counts, the
 * human's notes and the line to the human. `run` keeps them on disk.
 */
export class AgentPool {
  /** The member's whole config, as of the last `refresh`. */
  config: LoopConfig;
  /** The settings that the line to the human was opened with. */
  private readonly robot: LoopConfig['RObot'];

  private constructor(
    readonly member: RunningMember,
    readonly run: Run,
  ) {
    this.config = member.sync.config;
    this.robot = this.config.RObot;
  }

  static async open(
    ctx: Context,
    member: RunningMember,
    human: LoopOptions['human'],
  ): Promise<AgentPool> {
    const { config, state, workspace } = member.sync;
    const run = await openRun(ctx, {
      ...{ workspace: workspace.dir, resume: true, human, signal: member.abort.signal },
      openTurnFolder: memberTurnFolder(ctx, member.sync, (text) => human.tell(text)),
      config: outsideProcess(config, state),
      ownFiles: POLL_LOGS,
    });
    return new AgentPool(member, run);
  }

  /** False once the config asks for another engine or another line to the human. */
  get isCurrent(): boolean {
    const { mode, sync } = this.member;
    return mode === 'dispatcher' && isDeepStrictEqual(sync.config.RObot, this.robot);
  }

  /** Asks the human, with the question on record in the events file. */
  ask(question: Question): Promise<void> {
    const { scanner } = this.member.sync.state.memberConfig;
    this.run.log.record({ topic: HUMAN_INTERACT, payload: question.text }, scanner);
    return this.run.human.ask(question);
  }

  async tell(notice: Notice | string): Promise<void> {
    await this.run.human.tell(notice);
    if (typeof notice !== 'string' && notice.issue)
      await this.member.limits.onNotice?.(notice.issue.number);
  }

  /** The human's guidance for single issues, which waits for a scan. */
  get guidance(): Note[] {
    return this.run.state.notes.filter(({ issue }) => issue !== undefined);
  }

  /** Forgets each only once `post` has taken it. True if there was any. */
  async drainGuidance(post: (guidance: Guidance) => Promise<void>): Promise<boolean> {
    const { guidance, run } = this;
    for (const note of guidance) {
      const { issue = 0, title, text } = note;
      try {
        await post({ id: shortHash(title + text), issue, text });
      } catch (error) {
        // One issue that takes no comment must not hold up every scan.
        if (!(error instanceof UserError) || isOutage(error)) throw error;
        await this.tell(`#${issue} cannot be given your guidance. ${error.message}`);
      }
      run.state.notes = run.state.notes.filter((other) => other !== note);
      run.save();
    }
    return guidance.length > 0;
  }

  /** Why no job's agent may start now, or not this job's. */
  pauseReason(job?: Job): string | undefined {
    const { member } = this;
    if (member.ending() || !this.isCurrent) return 'the shift is ending';
    return member.shift.isSecure ? this.limitReached(job) : 'the lease could not be renewed';
  }

  /** Why a hat outside the process, which has an event, may not start. */
  get loopPauseReason(): string | undefined {
    const { run, member } = this;
    return (nextTurn(run) && member.sandbox.problem) ?? pauseOfWaiting(run)?.message;
  }

  /** Which budget, pause or count lets no agent start now, or not this job's. */
  limitReached(job?: Job): string | undefined {
    this.refresh();
    const pause = this.run.budget.pauseReason(job && this.backendOf(job))?.message;
    if (pause !== undefined || !job) return pause;
    const limit = this.config.hats[job.hat]?.max_activations ?? Infinity;
    const used = this.run.state.activations.get(job.hat) ?? 0;
    return used >= limit ? `${job.hat} has used its max_activations of ${limit}` : undefined;
  }

  /** Lets one job's agent start, of `among` that could. */
  grant(job: Job, among: number): AgentGrant {
    const { hat } = job;
    const { state, budget, save } = this.run;
    budget.ledger.requireSaved();
    const count = (by: number): void => {
      state.iteration = Math.max(0, state.iteration + by);
      state.activations.set(hat, Math.max(0, (state.activations.get(hat) ?? 0) + by));
    };
    const notes = state.notes.filter((note) => !note.hat);
    const backend = this.backendOf(job);
    const allowance = budget.allow(backend, among);
    count(1);
    return {
      allowance,
      iteration: state.iteration,
      parts: noteParts(notes),
      end: (result?: HatResult) => {
        allowance.release();
        if (!result || result.kind === 'interrupted') count(-1);
        else {
          budget.pauses.forgetAll();
          budget.pauses.forget(backend);
        }
        // Ralph is still to hear a note that has its topic.
        const heard = result?.kind === 'succeeded' ? notes.filter(({ topic }) => !topic) : [];
        state.notes = state.notes.filter((note) => !heard.includes(note));
        save(false);
      },
    };
  }

  /** Takes up a changed config. At a run's limit, the counts start again. */
  refresh(): void {
    const { run } = this;
    const { ctx, state } = run;
    const { config, state: team } = this.member.sync;
    if (config !== this.config) ctx.report.info('The config has changed. Starting a new run.');
    this.config = config;
    run.config = outsideProcess(config, team);
    run.hasIssues = team.process !== undefined;
    const { max_cost_usd, max_iterations, max_runtime_seconds } = config.event_loop;
    run.budget.prices = team.teamConfig.prices;
    run.budget.pauses.follow(config, team.memberConfig);
    run.budget.limits = { runUsd: max_cost_usd, dailyUsd: team.memberConfig.daily_budget_usd };

    const now = ctx.clock.now();
    const runtimeMs = Math.max(max_runtime_seconds, 1) * 1000;
    const limit =
      Math.abs(now - (state.countedFrom ??= now)) >= runtimeMs
        ? `max_runtime_seconds (${formatDuration(runtimeMs)})`
        : state.iteration >= Math.max(max_iterations, 1) && `max_iterations (${max_iterations})`;
    if (!limit) return;
    ctx.report.info(`The run has reached its ${limit}. Starting the next.`);
    Object.assign(state, { iteration: 0, countedFrom: now, activations: new Map() });
  }

  private backendOf(job: Job): string {
    return backendLabel(escalated(this.config, job.hat, countSetbacks(job)), job.hat);
  }
}
