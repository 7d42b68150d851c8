import { addNote, type Run, type Turn } from './run.js';
import type { LoopEvent } from './supervisor.js';
import { hatFor, HUMAN_INTERACT, isFromHuman, RALPH, TASK_RESUME, topicMatches } from './topics.js';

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

/** Who goes next: the human's events come first. While agents are held back, only a code hat can. */
export function nextTurn(run: Run, isHeldBack: boolean): Turn | undefined {
  const { config, state, codeHats, poll } = run;
  const queue = state.pending.map((event) => ({ event, hat: hatFor(config, event.topic) }));
  const able = queue.filter(({ hat }) => !isHeldBack || codeHats.has(hat));
  // Ralph goes last, except in a loop without end, where he would never get his turn.
  const isEndless = config.event_loop.persistent || poll !== undefined;
  const { hat } =
    able.find(({ event }) => isFromHuman(event.topic)) ??
    able.find((each) => isEndless || each.hat !== RALPH) ??
    able[0] ??
    {};
  if (hat === undefined) return undefined;
  return { hat, events: queue.flatMap((each) => (each.hat === hat ? [each.event] : [])) };
}

/** Sees to it that a code hat's poll is always on the queue, whatever was or was not emitted. */
export function keepPolling(run: Run): void {
  const { config, state, poll } = run;
  if (!poll) return;
  const poller = hatFor(config, poll.topic);
  if (!state.pending.some(({ topic }) => hatFor(config, topic) === poller))
    state.pending.push({ ...poll });
}

/** What follows an iteration that left nothing to do: Ralph, and after him a poller's next cycle. */
export async function fallBack(run: Run, hat: string): Promise<void> {
  const { config, state, poll } = run;
  if (poll || state.pending.length > 0) return;
  const { persistent, starting_event } = config.event_loop;
  const isRestart = persistent && hat === RALPH && starting_event !== undefined;
  if (isRestart) await publish(run, [{ topic: starting_event, payload: '' }]);
  else if (!state.awaitsHuman) state.pending.push({ topic: TASK_RESUME, payload: '' });
}

/** With `enforce_hat_scope`, swaps each topic that the hat does not declare for a complaint. */
export function withinScope(run: Run, id: string, events: LoopEvent[]): LoopEvent[] {
  const hat = run.config.hats[id];
  if (!hat || !run.config.event_loop.enforce_hat_scope) return events;
  const allowed = [...hat.publishes, hat.default_publishes ?? HUMAN_INTERACT, HUMAN_INTERACT];
  return events.map((event) => {
    if (allowed.some((pattern) => topicMatches(pattern, event.topic))) return event;
    const payload = `'${id}' may not publish '${event.topic}'. It said: ${event.payload}`;
    const violation = { topic: `${id}.scope_violation`, payload };
    run.log.record(violation, LOOP);
    return violation;
  });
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
