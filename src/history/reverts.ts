// Which merges have been undone. Only the team's steps say so, never an issue's words.
import type { Issue } from '../board/board.js';
import { type Entry, historyOf, lastOf } from './history.js';

/** A merge that another issue has undone. */
export interface Reversal {
  /** The `n` of the step that noted the merge. */
  step: number;
  /** The issue that undid it, and when that was merged. */
  by: number;
  at: string;
}

/** Whether code went into a branch in this step. Not every merge is noted with the commit that it made. */
export function isMerge({ type, outcome, commit, merged, hasMerged }: Entry): boolean {
  const isApproval = type === 'verdict' && outcome === 'approved';
  return hasMerged ?? (merged !== undefined || (isApproval && commit !== undefined));
}

/**
 * The issues that count as reverted, each with its undone merges, oldest first. A revert counts
 * from its own merge on, until that is reverted in turn. A child is undone with its epic.
 * `issues` must hold the closed ones that were worked on since the merges in question.
 */
export function revertedIssues(issues: readonly Issue[]): Map<number, Reversal[]> {
  const histories = new Map(issues.map((issue) => [issue.number, historyOf(issue)]));
  const mergesOf = (issue: number): Entry[] => histories.get(issue)?.filter(isMerge) ?? [];
  const reverts = [...histories].flatMap(([by, history]) => {
    const made = history.find((step) => step.reverts);
    const merge = made && history.find((step) => step.index > made.index && isMerge(step));
    return made?.reverts && merge ? [{ ...made.reverts, by, merge }] : [];
  });
  if (reverts.length === 0) return new Map();

  // `path` ends a circle, which only edited notes could make.
  const undone = (issue: number, step: number, path: number[]): Reversal | undefined => {
    if (path.includes(issue)) return undefined;
    const below = [...path, issue];
    const own = reverts.findLast(
      (each) =>
        each.issue === issue && each.steps.includes(step) && !undone(each.by, each.merge.n, below),
    );
    if (own) return { step, by: own.by, at: own.merge.comment.createdAt };
    const { into, comment } = mergesOf(issue).find(({ n }) => n === step) ?? {};
    if (into === undefined || !comment) return undefined;
    const carrier = mergesOf(into).find((each) => each.comment.createdAt >= comment.createdAt);
    const withEpic = carrier && undone(into, carrier.n, below);
    return withEpic && { ...withEpic, step };
  };

  const found = new Map<number, Reversal[]>();
  for (const issue of new Set([...histories.keys(), ...reverts.map((each) => each.issue)])) {
    const named = reverts.flatMap((each) => (each.issue === issue ? each.steps : []));
    const steps = [...new Set([...mergesOf(issue).map(({ n }) => n), ...named])];
    const reversals = steps.sort((a, b) => a - b).flatMap((step) => undone(issue, step, []) ?? []);
    if (reversals.length > 0) found.set(issue, reversals);
  }
  return found;
}

/** Whether the work on an issue's branch is a revert that code has made, and no hat has added to. */
export function isMadeByCode(history: readonly Entry[]): boolean {
  return lastOf(history, 'revert', 'outcome')?.type === 'revert';
}
