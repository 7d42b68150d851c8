// A steer is a person's word to the hat at work. Where no hat would get it, its issue goes back to one.
import type { Comment, Issue } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import { historyOf, isReport, sinceArrival } from '../history/history.js';
import { own } from '../support/own.js';
import type { Pull } from './facts.js';
import type { Job, Next, PlannedStep } from './next.js';
import { isFromTrustedPerson } from './people.js';
import type { Position } from './position.js';
import { ENDED, FOLLOW_UP, type Status, targetOf } from './process.js';
import { steersOnPull } from './pull-replies.js';
import { addressed } from './reply/address.js';
import { isSteerText } from './reply/orders.js';
import { step } from './step.js';
import { coveringParent, type View } from './view.js';

/** The note of a comment in which a member passes on its human's guidance. */
export const GUIDANCE = { guidance: true };

export function isGuidance({ note }: Comment): boolean {
  return note?.guidance === true;
}

export function isSteer(comment: Comment, issue: Issue, approvers: readonly string[]): boolean {
  if (isGuidance(comment)) return true;
  if (comment.isEditedByOther || !isFromTrustedPerson(comment, approvers)) return false;
  return isSteerText(addressed(comment, issue, approvers).toTeam);
}

export function steersOn(issue: Issue | undefined, approvers: readonly string[]): Comment[] {
  return issue?.comments.filter((comment) => isSteer(comment, issue, approvers)) ?? [];
}

/** What a hat's prompt is to stress. Guidance always is, as it is in no list of people's comments. */
export function steersFor(view: View, issue: Issue): Comment[] {
  const issues = [coveringParent(view, issue) ?? [], issue].flat();
  const read = new Set(issues.flatMap(historyOf).flatMap((entry) => entry.read ?? []));
  return issues
    .flatMap((each) => steersOn(each, view.approvers))
    .filter((comment) => isGuidance(comment) || !read.has(commentId(comment)));
}

/** Steers on a job's issue and on its parent. */
export type NewSteers = Record<'own' | 'above', Comment[]>;

/** Those that have come since a job was planned. */
export function steersSince(view: View, job: Job): NewSteers {
  const mine = steersOn(view.open.get(job.issue.number), view.approvers);
  const above = steersOn(view.open.get(job.parent ?? 0), view.approvers);
  if (mine.length + above.length === 0) return { own: [], above: [] };
  const known = new Set([...job.issue.comments.map(commentId), ...(job.readAbove ?? [])]);
  const isNew = (comment: Comment): boolean => !known.has(commentId(comment));
  return { own: mine.filter(isNew), above: above.filter(isNew) };
}

/** The job of a hat that has been given them. */
export function withSteers(job: Job, { own: mine, above }: NewSteers): Job {
  return {
    ...job,
    issue: { ...job.issue, comments: [...job.issue.comments, ...mine] },
    readAbove: job.readAbove && [...job.readAbove, ...above.map(commentId)],
  };
}

/** `next`, unless a steer would then miss the hat that could act on it. */
export function unlessSteered(position: Position, next: Next, pull?: Pull): Next {
  const { at, status } = position;
  if (next.type === 'review') return next;
  // A rejection or a follow-up leads to a hat anyway, and a merge by hand is past steering.
  if (next.type === 'step' && (status.gate ?? status.report)) {
    const { to = at, outcome, decision, commit } = next.step;
    const isMerged = commit !== undefined || decision?.via === 'merge';
    if (isMerged || (to !== at && outcome !== 'approved' && outcome !== ENDED)) return next;
  }
  return sendBack(position, pull) ?? next;
}

function sendBack(position: Position, pull: Pull | undefined): PlannedStep | undefined {
  const { view, issue, history, at } = position;
  const onPull = pull ? steersOnPull(issue, pull, view.approvers) : [];
  if (onPull.length + steersOn(issue, view.approvers).length === 0) return undefined;
  const way = wayBack(position);
  if (!way) return undefined;
  const known = new Set(history.flatMap(({ read = [], steers = [] }) => [...read, ...steers]));
  // What is said while an epic's children are at work is for their hats.
  const afterChildren = history.findLast(
    ({ type, from }) =>
      type === 'auto' && own(view.process.statuses, from)?.auto === 'children-closed',
  );
  const steers = issue.comments
    .slice(afterChildren?.index, way.before)
    .filter((comment) => isSteer(comment, issue, view.approvers))
    .concat(onPull)
    .map(commentId)
    .filter((id) => !known.has(id));
  if (steers.length === 0) return undefined;
  const where = onPull.length > 0 ? 'on the pull request' : 'above';
  return step(position, {
    note: { type: 'moved', from: at, to: way.to, steers },
    body: `No hat has had the steer ${where}, so this goes back to ${way.to}. That is no verdict, and no failed attempt.`,
    onPull: pull?.state === 'open' ? { pull, isDraft: true } : undefined,
  });
}

/** Where to, and for the comments before which place. */
function wayBack({
  process,
  history,
  status,
  kind,
}: Position): { to: string; before?: number } | undefined {
  const made = history.findLast(
    (entry) => isReport(entry) && makesWork(own(process.statuses, entry.from)),
  );
  if (status.hat) {
    // A steer that came while the work was being checked is not for its reviewer.
    const isJustMade = made?.from !== undefined && made === sinceArrival(history)[0];
    return isJustMade && !makesWork(status)
      ? { to: String(made.from), before: made.index }
      : undefined;
  }
  if (status.auto === 'children-closed') return undefined;
  const rework = targetOf(status, status.report ? FOLLOW_UP : 'rejected', kind);
  const to = own(process.statuses, rework)?.hat ? rework : made?.from;
  return to === undefined ? undefined : { to };
}

function makesWork(status: Status | undefined): boolean {
  if (!status || status.children.length > 0) return false;
  if (status.proposes_lessons) return true;
  const plans = status.code === undefined && !('rejected' in status.outcomes);
  return plans || status.code === 'write' || status.writes.length > 0;
}
