import parse from 'parse-duration';
import prettyMs from 'pretty-ms';
import { UsageError } from './errors.js';

// The library alone would take a bare number for milliseconds, and skip what it cannot read.
const DURATION = /^(\d+(\.\d+)?(ms|s|m|h|d|w) ?)+$/i;

/** Milliseconds in `90s`, `5m` or `1h30m`. `what` names the flag or input, for the error. */
export function parseDuration(text: string, what: string): number {
  const ms = DURATION.test(text.trim()) ? parse(text) : null;
  if (ms === null) {
    throw new UsageError(`${what}: '${text}' is not a duration. Write it like 90s, 5m or 23h.`);
  }
  return ms;
}

export function formatDuration(ms: number): string {
  return ms === 0 ? '0s' : prettyMs(ms, { unitCount: 2, secondsDecimalDigits: 0 });
}
