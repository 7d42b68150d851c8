import type { CheckFailure } from '../run/checks.js';
import type { RunRecord } from '../history/run-record.js';
import type { LoopConfig } from './config/schema.js';
import { HUMAN_INTERACT, type LoopEvent, topicMatches } from './topics.js';

const TROUBLE = /\.(blocked|failed|rejected|changes_requested)$/;

/** What a hat's run amounts to. `events` is what it published, as far as it may. */
export type HatResult = { events: LoopEvent[] } & (
  | { kind: 'succeeded'; /** Its one event is the hat's default. */ isDefault?: boolean }
  | { kind: 'failed'; reason: string }
  | ({ kind: 'check-failed' } & CheckFailure)
  /** Not the hat's fault: a stop, a limit, failed authentication, a missing agent CLI. */
  | { kind: 'interrupted'; reason: string }
);

/** Turns an agent's end, and what it wrote to the events file, into a result. No check has run. */
export function hatResult(
  config: LoopConfig,
  hat: string,
  { ending, reason = '' }: Pick<RunRecord, 'ending' | 'reason'>,
  written: { events: LoopEvent[]; hasBrokenLines: boolean },
): HatResult {
  const events = withinScope(config, hat, written.events);
  if (ending === 'failed') return { kind: 'failed', reason, events };
  if (ending !== 'succeeded') return { kind: 'interrupted', reason, events };
  const topic = config.hats[hat]?.default_publishes;
  // A malformed line may have been meant as another event, so no default is published then.
  if (!topic || events.length > 0 || written.hasBrokenLines) return { kind: 'succeeded', events };
  return { kind: 'succeeded', events: [{ topic, payload: '' }], isDefault: true };
}

/** A hat that only reports trouble or asks a question leaves nothing to check. */
export function claimsSuccess(result: HatResult): boolean {
  if (result.kind === 'succeeded' && (result.isDefault || result.events.length === 0)) return true;
  const isTrouble = ({ topic }: LoopEvent): boolean =>
    topic === HUMAN_INTERACT || TROUBLE.test(topic);
  return result.kind !== 'interrupted' && !result.events.every(isTrouble);
}

/** With `enforce_hat_scope`, swaps each topic that the hat does not declare for a complaint. */
function withinScope(config: LoopConfig, id: string, events: LoopEvent[]): LoopEvent[] {
  const hat = config.hats[id];
  if (!hat || !config.event_loop.enforce_hat_scope) return events;
  const allowed = [...hat.publishes, hat.default_publishes ?? HUMAN_INTERACT, HUMAN_INTERACT];
  return events.map((event) => {
    if (allowed.some((pattern) => topicMatches(pattern, event.topic))) return event;
    const payload = `'${id}' may not publish '${event.topic}'. It said: ${event.payload}`;
    return { topic: `${id}.scope_violation`, payload };
  });
}
