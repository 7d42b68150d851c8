import type { Question } from '../human/channel.js';
import { agentTurn, type TurnEnd } from '../loop/agent-turn.js';
import { backendFor, backendLabel } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import type { HatResult } from '../loop/hat-result.js';
import { keepForNextPrompt, listen } from '../loop/intake.js';
import { openRun } from '../loop/open-run.js';
import { rest } from '../loop/rest.js';
import { consume, holdOnWaiting, nextTurn, turnAwayIfExhausted } from '../loop/routing.js';
import { addNote, type LoopOptions, noteParts, type Run, type Turn } from '../loop/run.js';
import { hatFor, HUMAN_INTERACT, isFromHuman, RALPH, topicsOf } from '../loop/topics.js';
import { systemClock } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { formatDuration } from '../support/duration.js';
import type { AgentGrant, Agents } from '../job/agents.js';
import { loopStage } from '../job/loop-stage.js';
import { knowledgeParts } from '../workspace/knowledge.js';
import type { RunningMember } from './shift/running-member.js';
import type { MemberState } from '../workspace/team-sync.js';

const LOOK_EVERY_MS = 1000;
// max_iterations never ends a member, so this limits the turns in a row that change no file.
const MAX_FILELESS_TURNS = 20;
/** Marks a note that only a job's prompt gets. No hat has an empty name. */
const FOR_JOBS = '';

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
 * A member's hats outside the process, and Ralph, at work in the workspace beside the jobs. Its
 * state also holds what they share with the jobs: the budget, the counts and the human's notes.
 */
export class HatLoop implements Agents {
  /** Called when a scan may find something new. */
  onNews: () => void = () => undefined;
  isAtWork = false;
  private config: LoopConfig;

  private constructor(
    private readonly member: RunningMember,
    private readonly run: Run,
  ) {
    this.config = member.sync.config;
  }

  static async open(
    ctx: Context,
    member: RunningMember,
    human: LoopOptions['human'],
  ): Promise<HatLoop> {
    const { config, state, workspace } = member.sync;
    const options = { workspace: workspace.dir, resume: true, human, signal: member.abort.signal };
    const openStage = loopStage(ctx, member.sync, (text) => human.tell(text));
    const run = await openRun(ctx, {
      ...options,
      openStage,
      config: outsideProcess(config, state),
    });
    const loop = new HatLoop(member, run);
    await loop.readInbox();
    return loop;
  }

  /** An agent is at work here, or about to be. */
  get isBusy(): boolean {
    return this.isAtWork || (this.pauseReason() === undefined && nextTurn(this.run) !== undefined);
  }

  /** Asks the human, with the question on record in the events file. */
  ask(question: Question): Promise<void> {
    const { scanner } = this.member.sync.state.memberConfig;
    this.run.log.record({ topic: HUMAN_INTERACT, payload: question.text }, scanner);
    return this.run.human.ask(question);
  }

  pauseReason(hat?: string): string | undefined {
    this.refresh();
    const limit = hat === undefined ? undefined : this.config.hats[hat]?.max_activations;
    const isSpent =
      limit !== undefined && (this.run.state.activations.get(hat ?? '') ?? 0) >= limit;
    const spent = isSpent ? `${String(hat)} has used its max_activations of ${limit}` : undefined;
    return this.run.budget.hold(hat && backendLabel(this.config, hat))?.message ?? spent;
  }

  get ownPauseReason(): string | undefined {
    return holdOnWaiting(this.run)?.message;
  }

  grant(hat: string, among: number): AgentGrant {
    const { state, budget, save } = this.run;
    budget.ledger.requireSaved();
    const count = (by: number): void => {
      state.iteration = Math.max(0, state.iteration + by);
      state.activations.set(hat, Math.max(0, (state.activations.get(hat) ?? 0) + by));
    };
    const notes = state.notes.filter((note) => !note.hat);
    const backend = backendLabel(this.config, hat);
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

  /** Takes turns as events come, until `finish`. What goes wrong is told, and tried again. */
  async work(finish: AbortSignal, onError: (error: unknown) => Promise<void>): Promise<void> {
    this.run.finish = finish;
    while (!finish.aborted && !this.member.abort.signal.aborted) {
      await this.step().catch(async (error: unknown) => {
        await onError(error);
        await systemClock.sleep(LOOK_EVERY_MS, finish);
      });
    }
  }

  private async step(): Promise<void> {
    const { run, member } = this;
    await this.readInbox();
    const turn = this.pauseReason() === undefined && !member.ending() ? nextTurn(run) : undefined;
    if (!turn) return rest(run, LOOK_EVERY_MS, systemClock);
    this.isAtWork = true;
    try {
      const isPassed = (await this.shelve(turn)) || (await turnAwayIfExhausted(run, turn));
      if (!isPassed) await this.judge(turn, await member.sync.lend(() => this.wear(turn)));
      run.save(false);
    } finally {
      this.isAtWork = false;
      this.onNews();
    }
  }

  private async wear(turn: Turn): Promise<TurnEnd> {
    const { run, member } = this;
    const { sync, shift } = member;
    const backend = backendLabel(run.config, turn.hat);
    const allowance = run.budget.allow(backend, sync.state.memberConfig.slots);
    try {
      await shift.note(turn.hat);
      const parts = await knowledgeParts(run.workspace);
      return await agentTurn(run, turn, {
        allowance,
        parts,
        about: { member: sync.workspace.member },
      });
    } finally {
      allowance.release();
      sync.markChanged();
      await shift.note(undefined);
    }
  }

  /** Where a plain run would end as failing or stale, the member drops the events and goes on. */
  private async judge({ hat }: Turn, { result, ending, hasChangedFiles }: TurnEnd): Promise<void> {
    const { run } = this;
    const { progress, state, budget } = run;
    if (hasChangedFiles) budget.pauses.forgetAll();
    if (result.kind !== 'interrupted') budget.pauses.forget(backendLabel(run.config, hat));
    if (ending && ending.reason !== 'consecutive_failures') {
      this.member.fail(ending.message);
      return;
    }
    const talk = `${progress.fileless} iterations in a row changed no file.`;
    const cause =
      ending?.message ?? progress.staleness ?? (progress.fileless >= MAX_FILELESS_TURNS && talk);
    if (!cause) return;
    const dropped = state.pending.splice(0);
    this.keep(dropped.filter(({ topic }) => isFromHuman(topic)));
    run.failures = { all: 0, byHat: new Map() };
    progress.reset();
    budget.pauses.pauseAll('the last agents got nowhere');
    const notice = `${cause} Their events are dropped, and polling goes on.`;
    run.ctx.report.warn(notice);
    await run.human.tell(notice);
  }

  private async readInbox(): Promise<void> {
    const { run } = this;
    this.refresh();
    await listen(run);
    const before = JSON.stringify([run.state.pending, run.state.notes]);
    this.wakeRalph();
    this.turnAwayOthers();
    if (JSON.stringify([run.state.pending, run.state.notes]) !== before) run.save();
  }

  /** The next prompt may be days away, so a person's own words start Ralph. The next job hears them too. */
  private wakeRalph(): void {
    const { state } = this.run;
    for (const note of state.notes.filter(({ topic }) => topic !== undefined)) {
      state.pending.push({ topic: note.topic ?? '', payload: note.text });
      if (this.member.sync.state.process) Object.assign(note, { hat: FOR_JOBS, topic: undefined });
      else state.notes = state.notes.filter((other) => other !== note);
    }
  }

  /** An event for the scanner brings the next scan forward. Only the board starts a process hat. */
  private turnAwayOthers(): void {
    const { run, config } = this;
    for (const event of run.state.pending) {
      const hat = hatFor(config, event.topic);
      if (hat === RALPH || Object.hasOwn(run.config.hats, hat) || isFromHuman(event.topic))
        continue;
      consume(run, { events: [event] });
      if (hat === this.member.sync.state.memberConfig.scanner) this.onNews();
      else {
        const text = `${event.topic} starts nothing: ${hat} works only the issues that the board gives it.`;
        run.ctx.report.warn(text);
        addNote(run, { title: 'An event was dropped', text, hat: RALPH });
      }
    }
  }

  /** Scanning needs no agent CLI, so without one Ralph's events wait for a later prompt. True if so. */
  private async shelve(turn: Turn): Promise<boolean> {
    const { ctx, config, workspace } = this.run;
    const { problem } = turn.hat === RALPH ? await backendFor(ctx, config, RALPH, workspace) : {};
    if (!problem) return false;
    ctx.report.info(`Kept for the next prompt: ${topicsOf(turn.events)}. ${problem.message}`);
    consume(this.run, turn);
    this.keep(turn.events);
    return true;
  }

  /** Keeps events as notes that wake nobody, in place of any copy that a job was to get. */
  private keep(events: Turn['events']): void {
    const { state } = this.run;
    state.notes = state.notes.filter(({ text }) => !events.some(({ payload }) => payload === text));
    const older = [...state.notes];
    keepForNextPrompt(this.run, events);
    for (const note of state.notes) if (!older.includes(note)) note.topic = undefined;
  }

  /** Takes up a changed config. At a run's limit, the counts start again. */
  private refresh(): void {
    const { run } = this;
    const { ctx, state } = run;
    const { config, state: team } = this.member.sync;
    if (config !== this.config) ctx.report.info('The config has changed. Starting a new run.');
    this.config = config;
    run.config = outsideProcess(config, team);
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
}
