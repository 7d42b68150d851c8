import parse from 'parse-duration';

/** The provider would not serve the agent, which is no fault of its hat. */
export type Refusal = { kind: 'auth' } | { kind: 'limit'; resetAt: number | undefined };

const AUTH =
  /failed to authenticate|authentication[ _](failed|error|required)|(invalid|incorrect|missing)[ _](x-)?api[ _-]key|api key (is )?(not valid|invalid|missing)|not logged in|please run \/login|401 unauthorized|(error|status|http)( code)?:? 401\b|oauth token (has )?(expired|been revoked)|credit balance is too low/i;

const LIMIT =
  /(usage|rate|session|weekly|daily|\d+-hour)[ _-]limit(ed|[ _](reached|exceeded|error|hit))|(hit|reached|exceeded) (your|the) [\w -]{0,20}(limit|quota)|quota (exceeded|exhausted)|resource[ _]exhausted|too many requests|(error|status|http)( code)?:? 429\b|overloaded_error/i;

/** What comes before the words in a plan, a summary or the name of a test. */
const TALK =
  /\b(I|let me|let's|next|should|handl(e|es|ed|ing)|add(s|ed|ing)?|implement\w*|fix(es|ed|ing)?|cover(s|ed|ing)?|tests?|testing|returns?|expect\w*|assert\w*)\b(?![./:-]\w)|^\s*(FAIL|PASS|(not )?ok \d|[✓✔●])/i;

/** A refusal is in an agent's last lines. Further up, the same words are more likely its work. */
export const LAST_WORDS = 5;

/** On the ralph engine, the agent's last words come before this line. */
export const END_OF_RALPH_ITERATION = /^\[iter \d+\/\d+ done\]/;

const DAY_MS = 24 * 60 * 60 * 1000;

/** Reads the last words of an agent that failed, and the API's status where that is known. */
export function refusalIn(
  text: string,
  status: number | undefined,
  now: number,
): Refusal | undefined {
  if (status === 429 || status === 529) return { kind: 'limit', resetAt: resetTime(text, now) };
  if (status === 401 || status === 403 || reports(AUTH, text)) return { kind: 'auth' };
  return reports(LIMIT, text) ? { kind: 'limit', resetAt: resetTime(text, now) } : undefined;
}

/** Whether a line says these words as an error does, and not in an agent's talk of its work. */
function reports(words: RegExp, text: string): boolean {
  return text.split('\n').some((line) => {
    const found = words.exec(line);
    return found !== null && !TALK.test(line.slice(0, found.index));
  });
}

function resetTime(text: string, now: number): number | undefined {
  const epoch = /\|(\d{10})\b/.exec(text)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const stamp = /(?:reset|again)\D{0,20}(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))/i.exec(
    text,
  )?.[1];
  if (stamp) return Date.parse(stamp) || undefined;
  const span = /(?:resets?|again|retry) (?:in|after) ((?:\d+(?:\.\d+)? ?[dhms][a-z]* ?)+)/i.exec(
    text,
  )?.[1];
  if (span) return now + (parse(span) ?? 0);
  return nextClockTime(text, now);
}

/** The next moment at which it is `3pm`, `3:30pm (Europe/Paris)` or `15:30`. */
function nextClockTime(text: string, now: number): number | undefined {
  const found = /(?:resets?|again)(?: at)? (\d\d?)(?::(\d\d))? ?([ap]m)?(?: \(([\w/+-]+)\))?/i.exec(
    text,
  );
  if (!found || (!found[2] && !found[3])) return undefined;
  const [, hours, minutes = '0', half, timeZone] = found;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const current = timeOfDay(now, timeZone);
  if (current === undefined) return undefined;
  const wait = ((hour * 60 + Number(minutes)) * 60_000 - current + DAY_MS) % DAY_MS;
  // A time that has only just gone by does not mean tomorrow.
  return wait > DAY_MS - 60 * 60_000 ? undefined : now + wait;
}

function timeOfDay(now: number, timeZone: string | undefined): number | undefined {
  try {
    const time = new Date(now).toLocaleTimeString('en-GB', { timeZone, hourCycle: 'h23' });
    return time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0) * 1000;
  } catch {
    return undefined;
  }
}
