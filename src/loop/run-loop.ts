import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../support/context.js';
import { formatDuration } from '../support/duration.js';
import { describeFailure } from '../support/errors.js';
import { agentTurn, shelveIfRalphIsAway } from './agent-turn.js';
import { type Ending, EXIT_CODES, workspaceGone } from './ending.js';
import { currentHold, type Hold } from './holds.js';
import { listen } from './intake.js';
import { openRun } from './open-run.js';
import { isStopRequested, rest } from './rest.js';
import {
  consume,
  keepPolling,
  LOOP,
  markSeen,
  nextTurn,
  publish,
  route,
  turnAwayIfExhausted,
} from './routing.js';
import type { LoopOptions, Run, Turn } from './run.js';
import { isPoller, STALE_AFTER } from './route-result.js';
import { STOP_REQUEST_FILE } from '../run/state-files.js';
import type { CodeHat } from './supervisor.js';
import { hatFor, HUMAN_INTERACT, TASK_RESUME } from './topics.js';

const SHORTEST_IDLE_MS = 1000;
const FREE_PASSES = 2;
const LONGEST_SLOWDOWN = 8;

export interface LoopResult extends Ending {
  exitCode: number;
  /** Agent iterations and their cost, those of the runs that this one continues included. */
  iterations: number;
  costUsd: number;
}

/** Runs hats until the work is done, a limit is reached or the caller ends it. */
export async function runLoop(ctx: Context, options: LoopOptions): Promise<LoopResult> {
  const run = await openRun(ctx, options);
  const ending = await new Scheduler(run).runToEnd();
  if (ending.reason !== 'workspace_gone') {
    run.state.ended = ending.reason;
    run.log.record({ topic: 'loop.terminate', payload: ending.reason }, LOOP);
    await run.save();
    await run.ledger.saved();
    await rm(join(run.workspace, STOP_REQUEST_FILE), { force: true });
  }
  const exitCode = EXIT_CODES[ending.reason];
  return { ...ending, exitCode, iterations: run.state.iteration, costUsd: run.ledger.runUsd };
}

const STOPPED: Ending = { reason: 'stopped', message: 'The loop was asked to stop.' };

/** Decides, step by step, whether a code hat or an agent goes next, or the loop waits. */
class Scheduler {
  private lastWait: string | undefined;
  private passedOver = 0;

  constructor(private readonly run: Run) {}

  async runToEnd(): Promise<Ending> {
    for (;;) {
      const ending =
        workspaceGone(this.run.workspace) ?? this.forcedEnding() ?? (await this.step());
      if (ending) return ending;
    }
  }

  private forcedEnding(): Ending | undefined {
    const { ctx, config, signal, finish, deadline } = this.run;
    if (signal?.aborted) return { reason: 'interrupted', message: 'The loop was interrupted.' };
    if (finish?.aborted || isStopRequested(this.run)) return STOPPED;
    if (ctx.clock.now() < deadline) return undefined;
    const limit = formatDuration(config.event_loop.max_runtime_seconds * 1000);
    return {
      reason: 'max_runtime',
      message: `The run has reached its max_runtime_seconds (${limit}).`,
    };
  }

  private async step(): Promise<Ending | undefined> {
    const { run } = this;
    const { state } = run;
    await listen(run);
    if (run.log.isFull) await this.rotateEvents();
    keepPolling(run);
    if (state.pending.length === 0 && !state.awaitsHuman) {
      state.pending.push({ topic: TASK_RESUME, payload: '' });
    }
    const hold = currentHold(run);
    this.reportWait(hold && `Agents are held back: ${hold.message}.`, state.pending.length === 0);
    const turn = nextTurn(run, hold !== undefined);
    if (!turn) return this.wait(hold);
    const codeHat = run.codeHats.get(turn.hat);
    if (await shelveIfRalphIsAway(run, turn)) return this.passOver();
    const spent = codeHat ? undefined : this.iterationLimit();
    if (spent) return spent;
    if (!codeHat && (await turnAwayIfExhausted(run, turn))) return this.passOver();
    if ((await run.supervisor?.proceed?.(turn.hat)) === false) return STOPPED;
    return codeHat ? this.codeTurn(turn, codeHat, hold) : this.agentTurn(turn);
  }

  private async codeTurn(turn: Turn, codeHat: CodeHat, hold: Hold | undefined): Promise<undefined> {
    const { run } = this;
    const outcome = await codeHat(turn.events, { heldBack: hold?.message }).catch(
      (error: unknown) => {
        run.ctx.report.warn(`${turn.hat}: ${describeFailure(error)}`);
        return { events: [], idle: true, waitMs: 0 };
      },
    );
    const { events, idle, waitMs = 0 } = outcome;
    consume(run, turn);
    markSeen(run, events);
    // An idle cycle leaves no trace on disk, so polling for weeks fills nothing.
    const isWorthRecording = !idle || events.some(({ topic }) => topic === HUMAN_INTERACT);
    await (isWorthRecording ? publish(run, events, turn.hat) : route(run, events));
    await run.save(false);
    if (idle) this.passedOver = 0;
    const isAgentDue = !hold && this.hasAgentEvents();
    const isStuck = hold !== undefined && this.hasAgentEvents(events);
    if ((idle && !isAgentDue) || isStuck) await rest(run, Math.max(this.idleMs, waitMs));
    return undefined;
  }

  private async agentTurn(turn: Turn): Promise<Ending | undefined> {
    const { run } = this;
    const heard = run.state.heard.at(-1);
    const ending = await agentTurn(run, turn);
    if (ending === 'skipped') return this.passOver();
    if (ending) return ending;
    this.passedOver = 0;
    await run.save(false);
    const isOver = this.iterationLimit() !== undefined || currentHold(run) !== undefined;
    if (!run.poll && !isOver && heard === run.state.heard.at(-1)) await rest(run, this.cooldownMs);
    return undefined;
  }

  /** Follows a turn that started no agent. A dispatch that never does must not spin. */
  private async passOver(): Promise<undefined> {
    await this.run.save();
    if (++this.passedOver > FREE_PASSES && this.run.poll) await rest(this.run, this.idleMs);
    return undefined;
  }

  /** Nothing can run: agents are held back, or the human has yet to answer. */
  private async wait(hold: Hold | undefined): Promise<Ending | undefined> {
    if (hold?.until === Infinity) return { reason: 'max_cost', message: `The ${hold.message}.` };
    await rest(this.run, hold ? hold.until - this.run.ctx.clock.now() : SHORTEST_IDLE_MS);
    return undefined;
  }

  private iterationLimit(): Ending | undefined {
    // A polled run is started again and again, so each must get something done.
    const limit = Math.max(this.run.config.event_loop.max_iterations, this.run.poll ? 1 : 0);
    if (this.run.state.iteration < limit) return undefined;
    return {
      reason: 'max_iterations',
      message: `The run has reached its max_iterations (${limit}).`,
    };
  }

  private hasAgentEvents(events = this.run.state.pending): boolean {
    const { config, codeHats } = this.run;
    return events.some(
      ({ topic }) => topic !== HUMAN_INTERACT && !codeHats.has(hatFor(config, topic)),
    );
  }

  private get idleMs(): number {
    return Math.max(this.run.config.event_loop.cooldown_delay_seconds * 1000, SHORTEST_IDLE_MS);
  }

  /** A model that polls and finds nothing is asked less and less often. */
  private get cooldownMs(): number {
    const { config, progress } = this.run;
    const doublings = isPoller(this.run)
      ? Math.max(0, progress.idleIterations - STALE_AFTER + 1)
      : 0;
    return (
      config.event_loop.cooldown_delay_seconds * 1000 * Math.min(2 ** doublings, LONGEST_SLOWDOWN)
    );
  }

  private reportWait(held: string | undefined, isEmpty: boolean): void {
    const wait = held ?? (isEmpty ? "Waiting for the human's answer." : undefined);
    if (wait !== undefined && wait !== this.lastWait) this.run.ctx.report.info(wait);
    this.lastWait = wait;
  }

  private async rotateEvents(): Promise<void> {
    const { log, save } = this.run;
    await log.startFile();
    log.record({ topic: 'loop.resume', payload: '' }, LOOP);
    await save();
    await log.announce();
  }
}
