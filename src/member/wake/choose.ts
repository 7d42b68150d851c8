import type { Job } from '../../process/next.js';
import { mayTake } from '../../process/plan.js';
import type { Candidate } from './roster.js';

/** Something that a member would do if it ran now. */
export interface DueWork {
  /** Stays the same until somebody has done it. */
  key: string;
  /** For a person, such as `#3 needs dev_implementer`. */
  what: string;
  job?: Job;
  /** Who must do it, if that member is on the roster. */
  owner?: string;
  /** For work that needs no hat: the hat that follows it. */
  nextHat?: string | undefined;
  /** A shift that has just ended has tried it, or could have, so it is no hand-off. */
  isRetry?: boolean;
}

export interface Prospect {
  roster: Candidate[];
  work: DueWork[];
  /** The slots that are taken, by member. */
  busy: Map<string, number>;
}

export interface Choice {
  /** The members to start, each with its work. */
  wakes: Map<string, DueWork[]>;
  /** The jobs that no member can start now. */
  unstaffed: DueWork[];
}

/** The fewest members that can start on all the work, counting on the free slots of those that run. */
export function chooseMembers({ roster, work, busy }: Prospect): Choice {
  const wakes = new Map<string, DueWork[]>();
  const unstaffed: DueWork[] = [];
  const taken = new Map(busy);
  const isUp = ({ name, isRunning }: Candidate): boolean => isRunning || wakes.has(name);
  const give = (member: Candidate | undefined, due: DueWork): void => {
    if (!member || member.isRunning) return;
    wakes.set(member.name, [...(wakes.get(member.name) ?? []), due]);
  };
  const ownerOf = ({ owner }: DueWork): Candidate | undefined =>
    roster.find(({ name }) => name === owner);
  const scanners = roster.filter(({ scans }) => scans);

  for (const due of work) give(ownerOf(due), due);
  for (const due of work) {
    const { job } = due;
    if (!job) continue;
    const able = scanners.filter(({ name, hats, isSpent }) => !isSpent && mayTake(job, name, hats));
    const free = able.filter(({ name, slots }) => (taken.get(name) ?? 0) < slots);
    const member = free.find(isUp) ?? free[0];
    if (able.length === 0) unstaffed.push(due);
    if (member) taken.set(member.name, (taken.get(member.name) ?? 0) + 1);
    give(member, due);
  }
  // Whoever scans takes a step. The one that has the next hat goes straight on.
  for (const due of work.filter((each) => !each.job && !ownerOf(each))) {
    const runner = scanners.find(
      ({ hats, isSpent }) => !isSpent && hats.includes(due.nextHat ?? ''),
    );
    give(scanners.find(isUp) ?? runner ?? scanners[0], due);
  }
  return { wakes, unstaffed };
}
