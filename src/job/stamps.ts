import { systemClock } from '../support/clock.js';

/** The clock that stamps files lags a little. */
const STAMP_LAG_MS = 20;

/**
 * Waits until a file gets a later second than `since`. A cache that goes by a file's size and whole
 * seconds, as Python's does, misses a quicker edit.
 */
export async function outwaitStamps(since = Date.now()): Promise<void> {
  const ms = (Math.floor(since / 1000) + 1) * 1000 + STAMP_LAG_MS - Date.now();
  if (ms > 0) await systemClock.sleep(Math.min(ms, 1000 + STAMP_LAG_MS));
}
