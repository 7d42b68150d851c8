import { messageOf } from '../support/errors.js';
import { formatDuration } from '../support/duration.js';
import { dollars } from '../support/text.js';
import { type Attempt, attempt } from './attempt.js';
import { backendFor } from './backends.js';
import type { Ending } from './ending.js';
import { keepForNextPrompt } from './intake.js';
import { consume, countActivation, publish } from './routing.js';
import type { Run, Turn } from './run.js';
import type { Note } from './run-state.js';
import { noteCutShort, settle } from './route-result.js';
import type { HatResult, HatSetting, LoopEvent } from './supervisor.js';
import { RALPH, topicsOf } from './topics.js';

/** One paid iteration: the supervisor prepares it, an agent works, and its result is settled. */
export async function agentTurn(run: Run, turn: Turn): Promise<Ending | 'skipped' | undefined> {
  const { state, supervisor } = run;
  const setting = (await supervisor?.prepare?.(turn.hat, turn.events)) ?? {};
  if (setting === 'skip') {
    consume(run, turn);
    return 'skipped';
  }
  const notes = state.notes.filter(({ hat }) => hat === undefined || hat === turn.hat);
  const outcome = await work(run, turn, setting, notes).catch(async (error: unknown) => {
    await supervisor?.conclude?.(turn.hat, { kind: 'interrupted', reason: messageOf(error) });
    throw error;
  });
  const { result } = outcome;
  const replacement = await supervisor?.conclude?.(turn.hat, result);
  state.wearing = undefined;
  if (outcome.ending?.reason === 'workspace_gone') return outcome.ending;
  // An agent that did not get to its end may not have acted on what a note says.
  const wasHeard = result.kind === 'succeeded' || result.kind === 'check-failed';
  if (wasHeard) state.notes = state.notes.filter((note) => !notes.includes(note));
  if (replacement) await handOver(run, turn, result, replacement);
  else if (result.kind === 'interrupted') noteCutShort(run, turn.hat, outcome.written);
  else return settle(run, turn, outcome);
  return outcome.ending;
}

/** Polling needs no agent CLI, so without one Ralph's events wait for a later prompt. True if so. */
export async function shelveIfRalphIsAway(run: Run, turn: Turn): Promise<boolean> {
  if (!run.poll || turn.hat !== RALPH) return false;
  const { problem } = await backendFor(run.ctx, run.config, RALPH, run.workspace);
  if (!problem) return false;
  run.ctx.report.info(`Kept for the next prompt: ${topicsOf(turn.events)}. ${problem.message}`);
  consume(run, turn);
  keepForNextPrompt(run, turn.events);
  return true;
}

/** Routes the supervisor's events in place of the hat's own. */
async function handOver(
  run: Run,
  turn: Turn,
  result: HatResult,
  events: LoopEvent[],
): Promise<void> {
  const { state } = run;
  consume(run, turn);
  state.notes = state.notes.filter(({ hat }) => hat !== turn.hat);
  if (result.kind !== 'interrupted') {
    countActivation(run, turn.hat);
    state.pause = undefined;
  }
  await publish(run, events);
}

async function work(run: Run, turn: Turn, setting: HatSetting, notes: Note[]): Promise<Attempt> {
  const { ctx, config, state, workspace, ledger } = run;
  const backend = await backendFor(ctx, config, turn.hat, workspace);
  if (backend.problem?.kind === 'cli') {
    const { message } = backend.problem;
    const result = { kind: 'interrupted', reason: message } as const;
    return { written: [], result, ending: { reason: 'agent_missing', message } };
  }
  state.iteration += 1;
  state.wearing = turn.hat;
  await run.save(false);
  run.progress.begin();
  ctx.report.info(
    `Iteration ${state.iteration}: ${turn.hat} on ${topicsOf(turn.events)} (${backend.name})`,
  );
  const before = { ms: ctx.clock.now(), usd: ledger.totalUsd };
  const outcome = await attempt(run, { ...turn, backend, setting, notes });
  const cost = ledger.totalUsd > before.usd ? `, ${dollars(ledger.totalUsd - before.usd)}` : '';
  const took = formatDuration(Math.max(0, ctx.clock.now() - before.ms));
  ctx.report.info(`${turn.hat} (${took}${cost}) ${describe(outcome.result)}`);
  return outcome;
}

function describe(result: HatResult): string {
  if (result.kind !== 'succeeded') {
    return `${result.kind === 'interrupted' ? 'was interrupted' : 'failed'}: ${result.reason}`;
  }
  return result.events.length > 0 ? `published ${topicsOf(result.events)}` : 'finished';
}
