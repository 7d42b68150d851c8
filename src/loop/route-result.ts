import { plural } from '../support/text.js';
import type { Attempt } from './attempt.js';
import { objectionToCompletion } from './completion.js';
import type { Ending } from './ending.js';
import { pauseAgents } from './holds.js';
import { keepForNextPrompt } from './intake.js';
import {
  consume,
  countActivation,
  describeInput,
  fallBack,
  markSeen,
  publish,
  route,
} from './routing.js';
import { addNote, type Run, type Turn } from './run.js';
import type { LoopEvent } from './supervisor.js';
import { hatFor, isFromHuman, RALPH, topicsOf } from './topics.js';

/** Paid iterations in a row without progress that end a run, or slow a poller down. */
export const STALE_AFTER = 5;
// No max_iterations ends a run that code polls, so ever new words must not keep agents going.
const MOST_TALK = 20;

/** Decides what follows an iteration that ran to its end and that no supervisor took over. */
export async function settle(run: Run, turn: Turn, outcome: Attempt): Promise<Ending | undefined> {
  const { result, written, fallback } = outcome;
  const { hat } = turn;
  if (result.kind === 'check-failed') {
    const text = `${result.reason} Your events were held back: fix the cause, then emit them again.`;
    addNote(run, { title: 'A check failed', text: `${text}\n\n${indented(result.output)}`, hat });
    return countFailure(run, hat, result.reason);
  }
  if (result.kind !== 'succeeded') {
    await passOnFailure(run, turn, written, result.reason);
    return countFailure(run, hat, result.reason);
  }
  run.failures.all = 0;
  run.failures.byHat.delete(hat);
  const hasChangedFiles = run.progress.observe(written);
  if (hasChangedFiles || !run.poll) run.state.pause = undefined;
  await accept(run, turn, written);
  if (fallback) await publish(run, [fallback], hat);
  // A default alone must not pass for work: the agent may have done nothing at all.
  if (fallback && (hasChangedFiles || !outcome.isSilent)) markSeen(run, [fallback]);
  const ending =
    cancellation(run, result.events) ?? (outcome.isCompletion ? await completion(run) : undefined);
  if (ending) return ending;
  await fallBack(run, hat);
  return checkProgress(run);
}

/** Tells a hat what became of the events that it wrote before it was stopped or the loop died. */
export function noteCutShort(run: Run, hat: string, written: readonly LoopEvent[]): void {
  if (written.length === 0) return;
  const text = `It had emitted ${topicsOf(written)}, which was not delivered. Check its work, and emit again what still holds.`;
  addNote(run, { title: 'An earlier attempt was cut short', text, hat });
}

/** A run that is meant to go round for ever, and to find nothing most of the time. */
export function isPoller({ config }: Run): boolean {
  const { persistent, cooldown_delay_seconds, starting_event } = config.event_loop;
  const startsOnHat = starting_event !== undefined && hatFor(config, starting_event) !== RALPH;
  return persistent && (cooldown_delay_seconds > 0 || startsOnHat);
}

async function accept(run: Run, turn: Turn, events: LoopEvent[]): Promise<void> {
  const promise = run.config.event_loop.completion_promise;
  consume(run, turn);
  countActivation(run, turn.hat);
  markSeen(run, events);
  await route(run, turn.hat === RALPH ? events.filter(({ topic }) => topic !== promise) : events);
}

/** What a failed agent wrote still counts. If it wrote nothing, Ralph takes over, or tries again. */
async function passOnFailure(
  run: Run,
  turn: Turn,
  written: LoopEvent[],
  reason: string,
): Promise<void> {
  const { hat } = turn;
  if (written.length > 0) {
    await accept(run, turn, written);
    await fallBack(run, hat);
  } else if (hat === RALPH) {
    addNote(run, { title: 'Your last attempt failed', text: reason, hat });
  } else {
    await accept(run, turn, []);
    const payload = `The hat '${hat}' failed: ${reason}${describeInput(turn)}`;
    await publish(run, [{ topic: 'hat.crashed', payload }]);
  }
}

async function countFailure(run: Run, hat: string, reason: string): Promise<Ending | undefined> {
  const { failures } = run;
  failures.all += 1;
  failures.byHat.set(hat, (failures.byHat.get(hat) ?? 0) + 1);
  const count = Math.max(failures.all, failures.byHat.get(hat) ?? 0);
  if (count < run.config.event_loop.max_consecutive_failures) return undefined;
  const message = `${plural(count, 'failure')} in a row. The last, of ${hat}: ${reason}`;
  return giveUp(run, { reason: 'consecutive_failures', message });
}

async function checkProgress(run: Run): Promise<Ending | undefined> {
  const { idleIterations, fileless } = run.progress;
  const isStale = run.poll
    ? idleIterations >= STALE_AFTER || fileless >= MOST_TALK
    : idleIterations >= STALE_AFTER && !isPoller(run);
  if (!isStale) return undefined;
  const message =
    idleIterations >= STALE_AFTER
      ? `${idleIterations} iterations in a row changed no file and published nothing new.`
      : `${fileless} iterations in a row changed no file.`;
  return giveUp(run, { reason: 'loop_stale', message });
}

/** Where code polls, the run goes on without the events that led nowhere. */
async function giveUp(run: Run, ending: Ending): Promise<Ending | undefined> {
  if (!run.poll) return ending;
  const { state, config, codeHats } = run;
  const dropped = state.pending.filter(({ topic }) => !codeHats.has(hatFor(config, topic)));
  consume(run, { events: dropped });
  keepForNextPrompt(
    run,
    dropped.filter(({ topic }) => isFromHuman(topic)),
  );
  run.failures = { all: 0, byHat: new Map() };
  run.progress.reset();
  pauseAgents(run, 'the last agents got nowhere');
  const notice = `${ending.message} Their events are dropped, and polling goes on.`;
  run.ctx.report.warn(notice);
  await run.human.tell(notice);
  return undefined;
}

function cancellation({ config, poll }: Run, events: LoopEvent[]): Ending | undefined {
  const promise = config.event_loop.cancellation_promise;
  if (poll || !events.some(({ topic }) => topic === promise)) return undefined;
  return { reason: 'cancelled', message: `An agent published ${promise}.` };
}

async function completion(run: Run): Promise<Ending | undefined> {
  if (run.poll || run.config.event_loop.persistent) return undefined;
  const objection = await objectionToCompletion(run);
  if (!objection) return { reason: 'completed', message: 'Ralph has declared the work done.' };
  run.ctx.report.info(`Not complete yet. ${objection}`);
  addNote(run, { title: 'Completion was refused', text: objection, hat: RALPH });
  return undefined;
}

function indented(text: string): string {
  return text.replace(/^/gm, '    ');
}
