import parse from 'parse-duration';

const HOUR_MS = 60 * 60_000;
const DAY_MS = 24 * HOUR_MS;

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');

/** What follows these words says when. */
const WHEN = /(?:resets?|again|retry|regain access|renews?)\b:? ?(?=(.{1,80}))/gi;

const SPAN = /^(?:in|after) ((?:\d+(?:\.\d+)? ?[dhms][a-z]*,? ?(?:and )?)+)/i;
const STAMP = /\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]+(?:Z|[+-]\d\d:\d\d)/;
const ISO_DAY = /\d{4}-(\d\d)-(\d\d)/;
const MONTH = `(${MONTHS.join('|')})[a-z]*\\.?`;
const DAY = '(\\d\\d?)(?:st|nd|rd|th)?';
const MONTH_DAY = new RegExp(`\\b${MONTH} ${DAY}\\b`, 'i');
const DAY_MONTH = new RegExp(`\\b${DAY} ${MONTH}`, 'i');
const WEEKDAY = /\b(sun|mon|tue|wed|thu|fri|sat)(?:[a-z]{0,3}day)?\b/i;
const TIME = /\b(\d\d?)(?::(\d\d)(?::\d\d)?\s?([ap]m)?|\s?([ap]m))\b/i;
const ZONE = /\(([\w/+-]+)\)|\b(UTC|GMT)\b/;

/** When a provider says that a limit ends: `in 2 hours`, `3pm (Europe/Paris)`, `Dec 28, 7am (UTC)`. */
export function resetTime(text: string, now: number): number | undefined {
  const epoch = /\|(\d{10})\b/.exec(text)?.[1];
  if (epoch) return Number(epoch) * 1000;
  for (const [, when = ''] of text.matchAll(WHEN)) {
    const span = SPAN.exec(when)?.[1];
    const time = span
      ? now + (parse(span) ?? 0)
      : Date.parse(STAMP.exec(when)?.[0] ?? '') || nextMatch(when, now);
    if (time) return time;
  }
  return undefined;
}

/** The next moment that has the day and the time of these words, in their zone or else in ours. */
function nextMatch(when: string, now: number): number | undefined {
  const isTheDay = dayIn(when);
  const [, hours, minutes = '0', ...halves] = TIME.exec(when) ?? [];
  if (hours === undefined && !isTheDay) return undefined;
  const half = halves.find(Boolean);
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours ?? 0);
  const [, named, universal] = ZONE.exec(when) ?? [];
  const offsetAt = offsetIn(named ?? universal);
  if (!offsetAt) return undefined;
  const today = Math.floor((now + offsetAt(now)) / DAY_MS) * DAY_MS;
  for (let day = today; day <= today + 366 * DAY_MS; day += DAY_MS) {
    if (isTheDay && !isTheDay(new Date(day))) continue;
    const wall = day + hour * HOUR_MS + Number(minutes) * 60_000;
    const time = wall - offsetAt(wall - offsetAt(wall));
    if (time >= now) return time;
    // A time that has only just gone by does not mean the next such day.
    if (time > now - HOUR_MS) return undefined;
  }
  return undefined;
}

function dayIn(when: string): ((day: Date) => boolean) | undefined {
  const monthOf = (name = ''): number => MONTHS.indexOf(name.toLowerCase());
  const [iso, usual, british] = [ISO_DAY, MONTH_DAY, DAY_MONTH].map((form) => form.exec(when));
  const [month, date] =
    (iso && [Number(iso[1]) - 1, iso[2]]) ??
    (usual && [monthOf(usual[1]), usual[2]]) ??
    (british && [monthOf(british[2]), british[1]]) ??
    [];
  if (date) return (day) => day.getUTCMonth() === month && day.getUTCDate() === Number(date);
  const weekday = WEEKDAYS.indexOf(WEEKDAY.exec(when)?.[1]?.toLowerCase() ?? '');
  return weekday < 0 ? undefined : (day) => day.getUTCDay() === weekday;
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
