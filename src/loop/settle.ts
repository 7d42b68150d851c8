import { plural } from '../support/text.js';
import type { Attempt } from './attempt.js';
import { objectionToCompletion } from './completion.js';
import type { Ending } from './ending.js';
import { pauseAgents } from './holds.js';
import { consume, describeInput, fallBack, markSeen, publish, route } from './routing.js';
import { addNote, type Run, type Turn } from './run.js';
import type { LoopEvent } from './supervisor.js';
import { hatFor, isFromHuman, RALPH } from './topics.js';

/** Paid iterations in a row without progress that end a run, or slow a poller down. */
export const STALE_AFTER = 5;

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
  run.progress.observe(written);
  if (run.progress.idleIterations === 0) run.state.pause = undefined;
  await accept(run, turn, written);
  if (fallback) await publish(run, [fallback], hat);
  // A default alone must not pass for work: the agent may have done nothing at all.
  if (fallback && !outcome.isSilent) markSeen(run, [fallback]);
  const ending = cancellation(run, result.events) ?? (outcome.isCompletion ? await completion(run) : undefined);
  if (ending) return ending;
  await fallBack(run, hat);
  return checkProgress(run);
}

/** Tells a hat what became of the events that it wrote before it was stopped or the loop died. */
export function noteCutShort(run: Run, hat: string, written: readonly LoopEvent[]): void {
  if (written.length === 0) return;
  const topics = [...new Set(written.map(({ topic }) => topic))].slice(0, 10).join(', ');
  const text = `It had emitted ${topics}, which was not delivered. Check its work, and emit again what still holds.`;
  addNote(run, { title: 'An earlier attempt was cut short', text, hat });
}

/** A run that is meant to go round for ever, and to find nothing most of the time. */
export function isPoller({ config }: Run): boolean {
  const { persistent, cooldown_delay_seconds, starting_event } = config.event_loop;
  const startsOnHat = starting_event !== undefined && hatFor(config, starting_event) !== RALPH;
  return persistent && (cooldown_delay_seconds > 0 || startsOnHat);
}

async function accept(run: Run, turn: Turn, events: LoopEvent[]): Promise<void> {
  const { activations } = run.state;
  const promise = run.config.event_loop.completion_promise;
  consume(run, turn);
  activations.set(turn.hat, (activations.get(turn.hat) ?? 0) + 1);
  markSeen(run, events);
  await route(run, turn.hat === RALPH ? events.filter(({ topic }) => topic !== promise) : events);
}

/** What a failed agent wrote still counts. If it wrote nothing, Ralph takes over, or tries again. */
async function passOnFailure(run: Run, turn: Turn, written: LoopEvent[], reason: string): Promise<void> {
  const { hat } = turn;
  if (written.length > 0) {
    await accept(run, turn, written);
    return fallBack(run, hat);
  }
  if (hat === RALPH) return addNote(run, { title: 'Your last attempt failed', text: reason, hat });
  await accept(run, turn, []);
  const payload = `The hat '${hat}' failed: ${reason}${describeInput(turn)}`;
  await publish(run, [{ topic: 'hat.crashed', payload }]);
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
  if (run.progress.idleIterations < STALE_AFTER || (!run.poll && isPoller(run))) return undefined;
  const message = `${STALE_AFTER} iterations in a row changed no file and published nothing new.`;
  return giveUp(run, { reason: 'loop_stale', message });
}

/** Where code polls, the run goes on without the events that led nowhere. */
async function giveUp(run: Run, ending: Ending): Promise<Ending | undefined> {
  if (!run.poll) return ending;
  const { state, config, codeHats } = run;
  const dropped = state.pending.filter(({ topic }) => !codeHats.has(hatFor(config, topic)));
  consume(run, { hat: RALPH, events: dropped });
  for (const { topic, payload } of dropped.filter((event) => isFromHuman(event.topic))) {
    addNote(run, { title: `From the human (${topic})`, text: payload, isPrecious: true });
  }
  run.failures = { all: 0, byHat: new Map() };
  run.progress.idleIterations = 0;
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
