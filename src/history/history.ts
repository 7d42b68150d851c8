import type { Comment, Issue } from '../board/board.js';

/** What the team notes in the comment of each of its steps. It has no other memory of an issue. */
export type StepNote = {
  /** Counts the team's steps on the issue. */
  n: number;
  /** Absent from the steps of release 1.1.0. */
  v?: 2;
  type:
    | 'placed' // by the scanner: on a first status, or back where it was
    | 'moved' // by a person
    | 'resumed' // from `error` or a parked status
    | 'sent-ahead' // by a person, although its base is red
    | 'outcome' // of a hat
    | 'failure'
    | 'cut-off' // a hat whose member died
    | 'question'
    | 'auto'
    | 'request' // for a verdict at a gate
    | 'verdict'
    | 'admission' // asks an approver to let a stranger's issue in
    | 'admitted'
    | 'remark';
  /** The issue's kind at the time. */
  kind?: string;
  /** Its project at the time, if no label said so. */
  project?: string;
  from?: string;
  /** Where the step leaves the issue. A step that says nothing of that has none. */
  to?: string;
  /** Where the issue would have gone, had it not been stopped at `error`. */
  resume?: string;
  outcome?: string;
  member?: string;
  /** How many comments the issue had when the hat's prompt was made. */
  read?: number;
  /** The same for its parent. */
  readAbove?: number;
  /** What a request names: the whole revision, and the commit in it. */
  revision?: string;
  commit?: string;
  /** The commit of the team's home whose files a request is about. */
  head?: string;
  /** What a request warns of, with spaces between. */
  caveats?: string;
  /** The closing of a pull request that a request asks about. */
  closed?: string;
  /** The earlier step from which verdicts on a request count. */
  countsFrom?: number;
  /** How far the step has read the pull request's replies. */
  heard?: string;
  /** The threads there that a hat's report answers, with spaces between them. */
  threads?: string;
  /** The version of the report that a verdict was given on. */
  report?: string;
  /** The commit that a merge made, and the epic whose branch it went to. */
  merged?: string;
  into?: number;
  /** The blockers that a remark is about, with spaces between them. */
  blockers?: string;
  /** The base branch on which the checks fail without this issue's work, and how. */
  red?: string;
  cause?: string;
  /** The base branch on which they pass again. */
  green?: string;
  /** The files that conflict, as hashes with spaces between them. */
  conflicts?: string;
  /** The run whose log has the whole output of a failed check. */
  log?: string;
  /** What an issue and its family had cost, in dollars, when their budget stopped it. */
  spent?: number;
  /** What a remark is about, so that it is made once. */
  about?: string;
  /** What the runs that led to the step took. The comment then ends in a line that says it. */
  runs?: string;
};

/** The outcomes that ask for rework. */
export const SENT_BACK = new Set(['rejected', 'conflict', 'check-failed']);

export interface Entry extends StepNote {
  comment: Comment;
  /** Its place among the issue's comments. */
  index: number;
}

/** The team's steps on an issue, oldest first. */
export function historyOf({ comments }: Issue): Entry[] {
  const seen = new Set<string>();
  return comments.flatMap((comment, index) => {
    const note = comment.note as StepNote | undefined;
    if (typeof note?.n !== 'number') return [];
    // Two members that take one step at the same moment may both get their comment in.
    const key = stepKey(note);
    if (seen.has(key)) return [];
    seen.add(key);
    return [{ ...note, comment, index }];
  });
}

/** The same for every member that decides the same step from the same history. */
export function stepKey({ n, type, outcome, to, revision, about }: StepNote): string {
  return JSON.stringify([n, type, outcome, to, revision, about]);
}

/** A comment without the line on its runs, which is for people only. */
export function withoutRunsLine({ body, note }: Comment): string {
  if (note?.runs === undefined) return body;
  const start = body.lastIndexOf('\n<sub>');
  return start >= 0 && body.trimEnd().endsWith('</sub>') ? body.slice(0, start).trimEnd() : body;
}

/** What a hat wrote, without the lines that the team adds. */
export function reportOf(comment: Comment): string {
  return withoutRunsLine(comment).replace(/\n+Status: \S+ → \S+\s*$/, '');
}

/** Where the team last knew the issue to be. */
export function recordedStatus(history: readonly Entry[]): string | undefined {
  return history.findLast(({ to }) => to !== undefined)?.to;
}

/** The steps since the issue came to where it is, the one that brought it there first. */
export function sinceArrival(history: readonly Entry[]): Entry[] {
  const arrival = history.findLastIndex(({ from, to }) => to !== undefined && from !== to);
  return history.slice(Math.max(arrival, 0));
}

const PERSON_STEPPED_IN = new Set(['moved', 'resumed', 'sent-ahead', 'verdict', 'question']);

/** Failures and rework are counted over these steps, so that a person's act starts both anew. */
export function sincePerson(history: readonly Entry[]): Entry[] {
  return history.slice(history.findLastIndex(({ type }) => PERSON_STEPPED_IN.has(type)) + 1);
}

export function commentsAfter(issue: Issue, entry: Entry | undefined): Comment[] {
  return issue.comments.slice((entry?.index ?? -1) + 1);
}
