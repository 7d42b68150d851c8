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

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

/**
 * A date as people type it, where it can mean only one day: `2026-3-1`, `2026/03/01 9:00`,
 * `1 March 2026` or `25.03.2026`, but not `01/03/2026`.
 */
export function readTypedDate(text: string): string | undefined {
  const [, date = '', hour, rest = '', half, zone = ''] =
    /^(.{8,40}?)(?:(?:T|,? +(?:at )?)(\d\d?)(:[\d:.,]+)(?: ?([ap])m)?(.{0,10}))?$/i.exec(
      text.replace(/\s/g, ' ').trim(),
    ) ?? [];
  const day = dayOf(date)?.map((part) => String(part).padStart(2, '0'));
  if (!day || hour === undefined) return day && readTimestamp(day.join('-'));
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour;
  return readTimestamp(`${day.join('-')}T${String(hours).padStart(2, '0')}${rest}${zone}`);
}

/** Year, month and day. */
function dayOf(date: string): number[] | undefined {
  const words = date.toLowerCase().match(/\d+|[a-z]{3,}/g) ?? [];
  const month = words.map((word) => MONTHS.indexOf(word.slice(0, 3)) + 1).find(Boolean);
  const numbers = words.filter((word) => /^\d/.test(word)).map(Number);
  const [a = 0, b = 0, c = 0] = numbers;
  if (words.length !== 3 || numbers.length !== (month ? 2 : 3)) return undefined;
  if (month) return a > 31 ? [a, month, b] : [b, month, a];
  if (a > 31) return [a, b, c];
  if (a > 12 || a === b) return [c, b, a];
  return b > 12 ? [c, a, b] : undefined;
}
