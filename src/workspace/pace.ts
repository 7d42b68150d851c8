import type { LoopConfig } from '../loop/config/schema.js';

/** The longest wait before what has failed is tried again. */
export const LONGEST_BACKOFF_MS = 5 * 60_000;

/** The time between two scans that find nothing new. */
export function cooldownMsOf({ event_loop }: LoopConfig): number {
  return Math.max(1, event_loop.cooldown_delay_seconds) * 1000;
}

/** How often a member looks at a project for an issue that only waits. */
export const RECHECK_MS = 5 * 60_000;
