import { casual } from 'chrono-node/en';
import parse from 'parse-duration';

const HOUR_MS = 60 * 60_000;

/** What follows these words says when. */
const WHEN = /(?:resets?|again|retry|regain access|renews?)\b:? ?(?=(.{1,80}))/gi;
const SPAN = /^(?:in|after) ((?:\d+(?:\.\d+)? ?[dhms][a-z]*,? ?(?:and )?)+)/i;
/** chrono knows a zone by its abbreviation, but not by a name such as `(Europe/Paris)`. */
const ZONE = /\(([\w+-]+\/[\w/+-]+)\)|\b(UTC|GMT)\b(?![+-])/;
/** As in `retry 3/10`, which is no date. */
const COUNT = /^\d+\/\d+$/;

/** When a provider says that a limit ends: `in 2 hours`, `3pm (Europe/Paris)`, `Dec 28, 7am (UTC)`. */
export function resetTime(text: string, now: number): number | undefined {
  const epoch = /\|(\d{10})\b/.exec(text)?.[1];
  if (epoch) return Number(epoch) * 1000;
  for (const [, when = ''] of text.matchAll(WHEN)) {
    const span = SPAN.exec(when)?.[1];
    const time = span ? now + (parse(span) ?? 0) : nextMatch(when, now);
    if (time) return time;
  }
  return undefined;
}

/** The next moment that has the day and the time of these words, in their zone or else in ours. */
function nextMatch(when: string, now: number): number | undefined {
  const [, named, universal] = ZONE.exec(when) ?? [];
  const offsetAt = offsetIn(named ?? universal);
  if (!offsetAt) return undefined;
  // A time that has only just gone by does not mean the next such day.
  const since = now - HOUR_MS;
  // chrono looks forward on this machine's clock, so that is set to what the zone's shows.
  const there = new Date(new Date(since + offsetAt(since)).toISOString().slice(0, -1));
  const [found] = casual.parse(when.replace(ZONE, ''), there, { forwardDate: true });
  if (!found || COUNT.test(found.text) || found.tags().has('result/relativeDate')) return undefined;
  const { start } = found;
  if (!(['hour', 'day', 'weekday'] as const).some((unit) => start.isCertain(unit)))
    return undefined;
  const date = start.date();
  if (!start.isCertain('hour')) date.setHours(0, 0, 0, 0);
  const wall = date.getTime() - date.getTimezoneOffset() * 60_000;
  const time = start.isCertain('timezoneOffset')
    ? date.getTime()
    : wall - offsetAt(wall - offsetAt(wall));
  return time >= now ? time : undefined;
}

/** How far a zone's clocks are ahead of UTC at a moment. Undefined for a name that is no zone. */
function offsetIn(timeZone: string | undefined): ((time: number) => number) | undefined {
  try {
    const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    return (time) => {
      const [, sign, hours = 0, minutes = 0] =
        /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
      return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * 60_000);
    };
  } catch {
    return undefined;
  }
}
