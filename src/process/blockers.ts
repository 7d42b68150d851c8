import type { Board, Issue, Snapshot } from '../board/board.js';
import { isAdmitted } from './admission.js';
import { type Entry, historyOf, recordedStatus } from '../history/history.js';
import type { MergedBlocker } from './next.js';
import { DONE } from './process.js';
import { findOrder } from './verdict.js';
import { coveringParent, lineageOf, projectOf, type View } from './view.js';

/** Why a blocker will never be merged by the team. */
export type Fault = 'missing' | 'unbuilt' | 'not-chosen' | 'elsewhere';

export interface FaultyBlocker {
  /** As the issue names it, such as `#3`. */
  name: string;
  fault: Fault;
  /** The epic that is at fault, if the blocker was merged into its branch. */
  epic?: number;
}

/** How things stand with what an issue depends on. */
export interface Blockers {
  /** What it waits for. `holds` is the blocker, if that is merged only into this issue's branch. */
  open: { issue: Issue; holds?: number }[];
  faulty: FaultyBlocker[];
  merged: MergedBlocker[];
}

/** What the issue itself names. A faulty blocker that a person has waived is left out. */
export function blockersOf(view: View, issue: Issue): Blockers {
  const found: Blockers = { open: [], faulty: [], merged: [] };
  if (!issue.dependsOn && !issue.dependsOnElsewhere) return found;
  for (const number of issue.dependsOn ?? []) follow(view, issue, number, found);
  for (const name of issue.dependsOnElsewhere ?? [])
    found.faulty.push({ name, fault: 'elsewhere' });
  const waived = found.faulty.length > 0 ? waivedBy(view, issue) : [];
  return { ...found, faulty: found.faulty.filter(({ name }) => !waived.includes(name)) };
}

/** The issues on whose branches this one builds, nearest first. Their blockers are its own too. */
export function epicsAbove(view: View, issue: Issue): Issue[] {
  return lineageOf(view, issue, coveringParent).slice(1);
}

/** The blockers of the issue and of its epics. What a stranger has edited into an epic holds nothing. */
export function allBlockersOf(view: View, issue: Issue): Blockers {
  const epics = epicsAbove(view, issue).filter((epic) => isAdmitted(epic, view.approvers));
  const own = blockersOf(view, issue);
  for (const epic of epics) {
    const { open, faulty, merged } = blockersOf(view, epic);
    // The epic is where a fault is put to the human, so its children wait for the epic.
    own.open.push(...open, ...(faulty.length > 0 ? [{ issue: epic }] : []));
    own.merged.push(...merged);
  }
  return own;
}

/** Follows a blocker's code from branch to branch, until it is where `issue` can have it. */
function follow(view: View, issue: Issue, number: number, found: Blockers): void {
  const seen = new Set<number>();
  for (let at = number; !seen.has(at);) {
    seen.add(at);
    const blocker = view.open.get(at) ?? view.outside.get(at);
    const isEpic = at !== number;
    // An epic waits for its children in any case, and they for it.
    if (
      blocker?.parent === issue.number &&
      (blocker.state === 'closed' || coveringParent(view, blocker))
    )
      return;
    if (blocker && view.open.has(at)) {
      found.open.push({ issue: blocker, holds: isEpic ? number : undefined });
      return;
    }
    const merge = blocker?.state === 'closed' ? mergeOf(blocker) : undefined;
    if (!blocker || !merge) {
      const fault = blocker ? (blocker.state === 'open' ? 'not-chosen' : 'unbuilt') : 'missing';
      found.faulty.push({ name: `#${number}`, fault, epic: isEpic ? at : undefined });
      return;
    }
    const project = projectOf(view, blocker);
    const sharesCode = project === undefined || project === projectOf(view, issue);
    const isWithinReach =
      merge.into === undefined ||
      epicsAbove(view, issue).some((epic) => epic.number === merge.into) ||
      (!sharesCode && merge.into === issue.parent);
    if (isWithinReach) {
      if (sharesCode) found.merged.push({ issue: number, ...merge });
      return;
    }
    at = merge.into ?? at;
  }
  found.faulty.push({ name: `#${number}`, fault: 'unbuilt' });
}

/** Where a closed issue's code went. Undefined unless the team finished it, or a person says so. */
function mergeOf(closed: Issue): Omit<MergedBlocker, 'issue'> | undefined {
  const history = historyOf(closed);
  if ((recordedStatus(history) ?? closed.status) !== DONE) return undefined;
  const last = history.findLast(({ outcome }) => outcome === 'merged' || outcome === 'approved');
  const isIntoParent = last?.type === 'auto' && last.outcome === 'merged';
  return { into: isIntoParent ? (last.into ?? closed.parent) : undefined, commit: last?.merged };
}

/** The blockers that a person has answered `Start` about. */
function waivedBy({ approvers }: View, issue: Issue): string[] {
  const history = historyOf(issue);
  const isWaived = (remark: Entry): boolean => {
    const end = history.find(({ index, to }) => index > remark.index && to !== undefined)?.index;
    return (
      findOrder(issue, issue.comments.slice(remark.index + 1, end), approvers, ['start']) !==
      undefined
    );
  };
  return history.flatMap((entry) => (entry.blockers && isWaived(entry) ? entry.blockers : []));
}

/**
 * Adds the epics into whose branches closed blockers were merged. A board lists only what is named,
 * and whether such an epic was accepted or dropped decides whether the code exists.
 */
export async function withEpicsOfBlockers(board: Board, snapshot: Snapshot): Promise<Snapshot> {
  if (!snapshot.blockers?.length) return snapshot;
  const blockers = [...snapshot.blockers];
  const known = new Set([...snapshot.issues, ...blockers].map(({ number }) => number));
  for (const blocker of blockers) {
    const into = blocker.state === 'closed' ? mergeOf(blocker)?.into : undefined;
    if (into === undefined || known.has(into)) continue;
    known.add(into);
    const epic = await board.issue(into);
    if (epic) blockers.push(epic);
  }
  return { ...snapshot, blockers };
}
