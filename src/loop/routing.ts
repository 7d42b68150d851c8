import type { PauseReason } from '../run/pauses.js';
import { backendLabel } from './backends.js';
import { addNote, type Run, type Turn, turnConfig } from './run.js';
import {
  type LoopEvent,
  hatFor,
  HUMAN_INTERACT,
  isFromHuman,
  RALPH,
  TASK_RESUME,
  topicMatches,
} from './topics.js';

/** The author of the events that the loop itself publishes, in the events file. */
export const LOOP = 'loop';

const MOST_PENDING = 2000;

/** Hands events to their hats, and questions to the human. */
export async function route(run: Run, events: readonly LoopEvent[]): Promise<void> {
  for (const { topic, payload } of events) {
    if (topic === HUMAN_INTERACT) {
      await run.human.ask({ text: payload });
      run.state.awaitsHuman = true;
      if (hatFor(run.config, topic) === RALPH) continue;
    }
    enqueue(run, { topic, payload });
  }
}

/** Routes events that no agent has written to the events file. */
export async function publish(
  run: Run,
  events: readonly LoopEvent[],
  author = LOOP,
): Promise<void> {
  for (const event of events) run.log.record(event, author);
  await route(run, events);
}

export function markSeen({ config, state }: Run, events: readonly LoopEvent[]): void {
  state.seen = config.event_loop.required_events.filter(
    (required) =>
      state.seen.includes(required) || events.some(({ topic }) => topicMatches(required, topic)),
  );
}

/** Takes a turn's events off the queue. */
export function consume({ state }: Run, { events }: Pick<Turn, 'events'>): void {
  state.pending = state.pending.filter((event) => !events.includes(event));
}

/** Who goes next: the human's events come first. A hat whose backend is paused waits. */
export function nextTurn(run: Run): Turn | undefined {
  const { config, state } = run;
  const all = state.pending.map((event) => ({ event, hat: hatFor(config, event.topic) }));
  const held = [...new Set(all.map(({ hat }) => hat))].filter((hat) => pauseOf(run, hat));
  const queue = all.filter(({ hat }) => !held.includes(hat));
  const { hat } =
    queue.find(({ event }) => isFromHuman(event.topic)) ??
    // Ralph goes last, except in a loop without end, where he would never get his turn.
    queue.find((each) => config.event_loop.persistent || each.hat !== RALPH) ??
    (held.length === 0 ? queue[0] : undefined) ??
    {};
  if (hat === undefined) return undefined;
  return { hat, events: queue.flatMap((each) => (each.hat === hat ? [each.event] : [])) };
}

/** Why a hat's agent may not start now. */
export function pauseOf(run: Run, hat: string): PauseReason | undefined {
  return run.budget.pauseReason(backendLabel(turnConfig(run, hat), hat));
}

/** What holds all agents back, or else the pause of a waiting hat that ends first. */
export function pauseOfWaiting(run: Run): PauseReason | undefined {
  const { config, state, budget } = run;
  const pauses = state.pending.flatMap(({ topic }) => pauseOf(run, hatFor(config, topic)) ?? []);
  return budget.pauseReason() ?? pauses.sort((a, b) => a.until - b.until)[0];
}

export function countActivation({ state }: Run, hat: string): void {
  state.activations.set(hat, (state.activations.get(hat) ?? 0) + 1);
}

/** Turns away the events of a hat that has used up its `max_activations`. True if it did. */
export async function turnAwayIfExhausted(run: Run, turn: Turn): Promise<boolean> {
  const limit = run.config.hats[turn.hat]?.max_activations;
  if (limit === undefined || (run.state.activations.get(turn.hat) ?? 0) < limit) return false;
  consume(run, turn);
  const payload = `'${turn.hat}' has used its max_activations of ${limit}.${describeInput(turn)}`;
  run.ctx.report.warn(`The hat '${turn.hat}' has used its max_activations of ${limit}.`);
  const topic = `${turn.hat}.exhausted`;
  // Spent hats that take each other's notices would pass them round for ever.
  const isNotice = turn.events.some((event) => event.topic.endsWith('.exhausted'));
  await publish(run, [{ topic: isNotice ? TASK_RESUME : topic, payload }]);
  run.save();
  return true;
}

/** The events that a hat was given, for whoever must pick them up. */
export function describeInput({ events }: Turn): string {
  return events
    .map(({ topic, payload }) => `\nIt was given ${topic}${payload && ': '}${payload}`)
    .join('');
}

function enqueue(run: Run, event: LoopEvent): void {
  const { pending } = run.state;
  if (pending.some(({ topic, payload }) => topic === event.topic && payload === event.payload))
    return;
  if (pending.length < MOST_PENDING) return void pending.push(event);
  const text = `${MOST_PENDING} events were waiting, so later ones are only in the events file.`;
  addNote(run, { title: 'Events were not delivered', text });
}
