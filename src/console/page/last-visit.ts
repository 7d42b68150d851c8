// The browser keeps this, and the console nothing.
const AWAY_MS = 30 * 60_000;

interface Visits {
  /** When the visit before this one ended. */
  since?: number | undefined;
  seenAt?: number;
}

/**
 * Notes that the reader is here, and returns whether that begins a new visit. One ends after half an
 * hour without a sign of them, even in an open tab.
 */
export function noteVisit(team: string): boolean {
  const now = Date.now();
  const { since, seenAt } = read(team);
  const isBack = seenAt !== undefined && now - seenAt > AWAY_MS;
  write(team, { since: isBack ? seenAt : since, seenAt: now });
  return isBack;
}

export function markSeen(team: string): void {
  write(team, { since: Date.now(), seenAt: Date.now() });
}

export function lastVisit(team: string): string | undefined {
  const { since } = read(team);
  return since === undefined ? undefined : new Date(since).toISOString();
}

function read(team: string): Visits {
  try {
    return JSON.parse(localStorage.getItem(`botminter ${team}`) ?? '{}') as Visits;
  } catch {
    return {};
  }
}

function write(team: string, visits: Visits): void {
  try {
    localStorage.setItem(`botminter ${team}`, JSON.stringify(visits));
  } catch {
    // Where a browser keeps nothing, every visit is the first.
  }
}
