import type { Issue } from '../board/board.js';
import { PRIORITIES } from '../board/priority.js';
import { shortHash } from '../support/hash.js';
import { isAdmitted } from './admission.js';
import { allBlockersOf } from './blockers.js';
import { historyOf, sinceArrival } from '../history/history.js';
import { memoize } from './memoize.js';
import { isParked } from './process.js';
import { firstFinder } from './red-base.js';
import { takenOver } from './taken.js';
import { urgencyOf } from './urgency.js';
import { coveringParent, projectOf, type View } from './view.js';

const NOTED_FILES = 100;

/** An open issue that a conflict has sent back. */
interface QueueEntry {
  issue: Issue;
  /** Its project, and the branch that it goes into. */
  target: string;
  files: string[];
  /** Of its first conflict, so that a second one does not cost it its turn. */
  since: number;
  /** No hat has reworked it yet. */
  isWaiting: boolean;
}

/** What a step notes of the files that conflict. */
export function conflictsNote(files: readonly string[]): string[] {
  return files.slice(0, NOTED_FILES).map((file) => shortHash(file, 8));
}

/**
 * The issue whose conflict in the same files is reworked first. Side by side, each merge would undo
 * the rework of all the others, and the cost would grow with the square of their number.
 */
export function conflictAhead(view: View, { number }: Issue): Issue | undefined {
  const queue = queueOf(view);
  const index = queue.findIndex(({ issue }) => issue.number === number);
  const own = queue[index];
  if (!own?.isWaiting) return undefined;
  // Those ahead may be waiting for this one to fix their base.
  if (firstFinder(view, own.issue)) return undefined;
  const sharesFiles = ({ target, files }: QueueEntry): boolean =>
    target === own.target && files.some((file) => own.files.includes(file));
  return queue.slice(0, index).find(sharesFiles)?.issue;
}

export function waitsForTurn({ number }: Issue): string {
  return `waits for #${number}, whose conflict in the same files is reworked first`;
}

const queueOf = memoize((view: View): QueueEntry[] => {
  const rank = ({ issue }: QueueEntry): number => PRIORITIES.indexOf(urgencyOf(view, issue));
  return view.snapshot.issues
    .filter((issue) => historyOf(issue).some(({ conflicts }) => conflicts))
    .filter((issue) => canMove(view, issue))
    .map((issue) => {
      const history = historyOf(issue);
      const conflicts = history.filter((entry) => entry.conflicts !== undefined);
      return {
        issue,
        target: JSON.stringify([projectOf(view, issue), coveringParent(view, issue)?.number]),
        files: conflicts.at(-1)?.conflicts ?? [],
        since: Date.parse(conflicts[0]?.comment.createdAt ?? ''),
        isWaiting: sinceArrival(history)[0]?.conflicts !== undefined,
      };
    })
    .sort((a, b) => rank(a) - rank(b) || a.since - b.since);
});

/** One that is in error, parked, taken over, or waiting for other issues holds nobody up. */
function canMove(view: View, issue: Issue): boolean {
  if (isParked(view.process, issue.status ?? '') || !isAdmitted(issue, view.approvers))
    return false;
  if (takenOver(view, issue)) return false;
  const { open, faulty } = allBlockersOf(view, issue);
  return open.length + faulty.length === 0 && !view.children.has(issue.number);
}
