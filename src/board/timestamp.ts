import { utcStamp } from '../support/clock.js';

const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,]\d{1,9})? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/i;

/** An ISO 8601 date or time in our own spelling; undefined if it is none. No zone means UTC. */
export function readTimestamp(text: string): string | undefined {
  const [, day, time = '00:00', seconds = ':00', hours = '+00', minutes = '00'] =
    TIMESTAMP.exec(text.trim()) ?? [];
  const ms = Date.parse(`${day ?? ''}T${time}${seconds}${hours}:${minutes}`);
  // Date.parse would take 30 February for a day in March.
  const isReal = day && !Number.isNaN(ms) && utcStamp(Date.parse(day)).startsWith(day);
  return isReal ? utcStamp(ms) : undefined;
}
