import { setTimeout as delay } from 'node:timers/promises';

/**
 * The time that a member lives in. Tests inject a clock whose `sleep` jumps ahead, so only the
 * loop's own waits (cooldown, backoff) sleep on it. A deadline on a real process or request, and
 * anything that ticks in the background, uses `systemClock`.
 */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Resolves after `ms`, or as soon as `signal` aborts. Never rejects. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) =>
    delay(Math.min(ms, LONGEST_TIMER_MS), undefined, { signal }).catch(() => undefined),
};

/** `2026-03-01T09:00:00Z`: the timestamp of every file that we write. */
export function utcStamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}
