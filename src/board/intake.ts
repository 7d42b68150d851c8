import type { Issue, LeftOutChild, NewIssue } from './board.js';

export const SKIPPED_LABELS = ['wontfix', 'duplicate', 'invalid', 'question', 'discussion'];

/** Which of a board's issues are the team's. */
export interface Intake {
  /** An issue with any of these is chosen. */
  labels: readonly string[];
  /** So is one that is assigned to this login. */
  assignee?: string | undefined;
  /** An issue with any of these is left alone, chosen or not. */
  skip: readonly string[];
  /** Take a GitHub repo's old issues too, however many there are. */
  all: boolean;
}

export const DEFAULT_INTAKE: Intake = { labels: [], skip: SKIPPED_LABELS, all: false };

type Candidate = Pick<Issue, 'number' | 'labels' | 'assignee' | 'parent' | 'note'>;

/** False if the team takes every issue that is not skipped. */
export function isSelective({ labels, assignee }: Intake): boolean {
  return labels.length > 0 || assignee !== undefined;
}

/** Those of the open issues that the team takes: the chosen ones and their children. */
export function chosenAmong<T extends Candidate>(intake: Intake, open: readonly T[]): T[] {
  const byNumber = new Map(open.map((issue) => [issue.number, issue]));
  return open.filter((issue) => isChosen(intake, issue, (number) => byNumber.get(number)));
}

/** The open children of chosen issues that are not chosen themselves. */
export function skippedChildren(
  open: readonly Candidate[],
  chosen: readonly Candidate[],
): LeftOutChild[] {
  const taken = new Set(chosen.map(({ number }) => number));
  return open
    .filter(({ number, parent }) => parent !== undefined && taken.has(parent) && !taken.has(number))
    .map(({ number, parent }): LeftOutChild => ({ number, parent, why: 'skipped' }))
    .sort((a, b) => a.number - b.number);
}

/** `openIssue` finds an issue's parents. A change to an issue that is not chosen is superseded. */
export function isChosen(
  intake: Intake,
  issue: Candidate,
  openIssue: (number: number) => Candidate | undefined,
): boolean {
  const seen = new Set<number>();
  for (let each = issue; !isSkipped(intake, each);) {
    seen.add(each.number);
    const parent =
      each.parent === undefined || seen.has(each.parent) ? undefined : openIssue(each.parent);
    if (!parent) return !isSelective(intake) || isPicked(intake, each);
    // A child that the team filed builds on its parent, so it stops with that whatever its labels.
    if (!each.note && isPicked(intake, each)) return true;
    each = parent;
  }
  return false;
}

/** A person's new issue, with the label or the assignee that makes the team take it. */
export function asChosen({ labels: [label], assignee }: Intake, issue: NewIssue): NewIssue {
  if (issue.parent !== undefined) return issue;
  if (label !== undefined) return { ...issue, labels: [...(issue.labels ?? []), label] };
  return assignee === undefined ? issue : { ...issue, assignee: assignee.replace(/^@/, '') };
}

/** Labels and logins ignore case. */
export function isSameName(a: string | undefined, b: string | undefined): boolean {
  const plain = (name: string): string => name.trim().replace(/^@/, '').toLowerCase();
  return a !== undefined && b !== undefined && plain(a) === plain(b);
}

function isPicked({ labels, assignee }: Intake, issue: Candidate): boolean {
  const hasLabel = issue.labels.some((label) => labels.some((name) => isSameName(name, label)));
  return hasLabel || isSameName(assignee, issue.assignee);
}

/** `won't fix`, `Wont-Fix` and `🚫 status: wontfix` are `wontfix` too. `status/…` is the team's own. */
export function isSkipped({ skip }: Intake, { labels }: Candidate): boolean {
  const plain = (label: string): string => label.toLowerCase().replace(/[\s'’_-]/g, '');
  const bare = (label: string): string =>
    plain(label)
      .replace(/^:\w+:|\p{Extended_Pictographic}|\uFE0F/gu, '')
      .replace(/^(?:(?:type|resolution|triage)[/:]+|status:+)/, '');
  return labels.some((label) =>
    skip.some((name) => [plain(label), bare(label)].includes(plain(name))),
  );
}
