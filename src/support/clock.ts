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
    new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(ms, LONGEST_TIMER_MS));
      if (signal?.aborted) wake();
      else signal?.addEventListener('abort', wake);
    }),
};

/** `2026-03-01T09:00:00Z`: the timestamp of every file that we write. */
export function utcStamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}
