import type { Comment, Issue } from '../board/board.js';
import type { Heard } from '../history/step.js';
import type { PullComment, PullReply } from '../hosts/forge.js';
import type { Pull } from './facts.js';
import { commentsAfter, type Entry, historyOf, sinceArrival } from '../history/history.js';
import { isApprover, isTrusted } from './people.js';
import { addressed } from './reply/address.js';
import { isSteerText } from './reply/orders.js';
import { isHarmless, readVerdict, verdictIn } from './verdict.js';

/** A comment on the issue, or one on its pull request in the same form. */
export interface Reply extends Comment {
  pull?: PullReply;
  /** What the team did in it. */
  step?: Entry | undefined;
}

/** How far a step has read. The board and the pull request may not share a clock, so times cannot tell. */
export function heardOn({ replies }: Pull): Heard {
  const last = replies.at(-1)?.createdAt;
  const ids = replies.filter(({ createdAt }) => createdAt === last).map(({ id }) => id);
  return { at: last, ids };
}

/** Whether a reply came after a step. */
function isUnheard(reply: PullReply, { heard, comment }: Entry): boolean {
  if (heard === undefined) return Date.parse(reply.createdAt) > Date.parse(comment.createdAt);
  return isAfter(reply, heard);
}

/** A file board's approvers are names, which anybody on the forge may have as a login. */
export function isTrustedOnPull(
  { author, marker }: PullComment,
  issue: Issue,
  approvers: readonly string[],
): boolean {
  return marker === undefined && isTrusted(author, issue.url === undefined ? [] : approvers);
}

/**
 * The reviews that request changes, unless a hat has had them or their author has since approved.
 * A comment that rejects counts too, unless `isAsked`: with a standing request, the gate reads it.
 */
export function objectionsOn(
  { issue, history }: { issue: Issue; history: readonly Entry[] },
  { replies }: Pull,
  approvers: readonly string[],
  isAsked: boolean,
): PullReply[] {
  const objections = new Map<string, PullReply>();
  for (const reply of replies) {
    const { author, body, review, isEditedByOther } = reply;
    if (!isTrustedOnPull(reply, issue, approvers) || !isApprover(author, approvers)) continue;
    if (review?.state === 'approved') objections.delete(author.name);
    else if (review?.state === 'changes-requested') objections.set(author.name, reply);
    else if (!isAsked && !isEditedByOther) {
      if (objections.get(author.name)?.review?.state === 'changes-requested') continue;
      const { toTeam } = addressed(reply, issue, approvers);
      const { type } = verdictIn(body, toTeam, { author: author.name });
      if (type === 'rejected') objections.set(author.name, reply);
      if (type === 'approved') objections.delete(author.name);
    }
  }
  return [...objections.values()].filter((reply) => !isDealtWith(reply, history));
}

/** Whether a trusted person has commented on a line, with more than praise, since the last rework. */
export function hasNewLineComments(
  { issue, history }: { issue: Issue; history: readonly Entry[] },
  { replies }: Pull,
  approvers: readonly string[],
): boolean {
  return replies
    .filter((reply) => isTrustedOnPull(reply, issue, approvers) && !isDealtWith(reply, history))
    .some(({ review }) => review?.inline.some((text) => !isHarmless(text)));
}

/** Whether it came before a rejection, or a hat has had it. */
function isDealtWith(reply: PullReply, history: readonly Entry[]): boolean {
  const last = history.findLast(({ type, outcome, heard }) =>
    type === 'verdict' ? outcome === 'rejected' : heard !== undefined && outcome !== undefined,
  );
  return last !== undefined && !isUnheard(reply, last);
}

/** What trusted people have said on the pull request since the issue came here, and no step has read. */
export function unheardReplies(
  { issue, history }: { issue: Issue; history: readonly Entry[] },
  { replies }: Pull,
  approvers: readonly string[],
): PullReply[] {
  const steps = [sinceArrival(history)[0], history.findLast(({ heard }) => heard !== undefined)];
  return replies.filter(
    (reply) =>
      isTrustedOnPull(reply, issue, approvers) &&
      steps.every((entry) => !entry || isUnheard(reply, entry)),
  );
}

/** Those that came after the last hat that dealt with the pull request's feedback. */
export function steersOnPull(
  issue: Issue,
  { replies }: Pull,
  approvers: readonly string[],
): PullReply[] {
  const last = historyOf(issue).findLast(({ type, heard }) => type === 'outcome' && heard);
  return replies
    .filter((reply) => !reply.isEditedByOther && isTrustedOnPull(reply, issue, approvers))
    .filter((reply) => isSteerText(addressed(reply, issue, approvers).toTeam))
    .filter((reply) => !last || isUnheard(reply, last));
}

/** The issue's comments after a step, with what trusted people have said on the pull request since. */
export function repliesAfter(
  issue: Issue,
  opening: Entry,
  pull: Pull | undefined,
  approvers: readonly string[],
): Reply[] {
  const steps = new Map(historyOf(issue).map((step) => [step.comment, step]));
  const comments = commentsAfter(issue, opening).map((comment): Reply => {
    const step = steps.get(comment);
    return step ? { ...comment, step } : comment;
  });
  const waiting = (pull?.replies ?? [])
    .filter((reply) => isUnheard(reply, opening) && isTrustedOnPull(reply, issue, approvers))
    .flatMap(asReply);
  const merged: Reply[] = [];
  for (const [index, comment] of comments.entries()) {
    // Whatever the clocks say, a reply comes before the team's answer to it and after earlier ones.
    const heard = comments.slice(index).find(({ step }) => step?.heard)?.step?.heard;
    for (let next = waiting[0]; next; next = waiting[0]) {
      if (heard !== undefined && isAfter(next.pull, heard)) break;
      if (!comment.step?.heard && (comment.note || !isBefore(next, comment))) break;
      merged.push(...waiting.splice(0, 1));
    }
    merged.push(comment);
  }
  return [...merged, ...waiting];
}

function isAfter({ id, createdAt }: PullReply, { at, ids }: Heard): boolean {
  if (at === undefined) return true;
  return Date.parse(createdAt) > Date.parse(at) || (createdAt === at && !ids.includes(id));
}

/** Within one second nobody can tell, so there an approval comes first and an objection undoes it. */
function isBefore(reply: Reply, comment: Comment): boolean {
  const gap = Date.parse(comment.createdAt) - Date.parse(reply.createdAt);
  return gap === 0 ? readVerdict(comment.body).type !== 'approved' : gap > 0;
}

/** "LGTM" on one line approves nothing, but an objection there counts like any other. */
function asReply(pull: PullReply): (Reply & { pull: PullReply })[] {
  const { author, createdAt, review } = pull;
  const doubts = review?.inline.filter((text) => !isHarmless(text)) ?? [];
  const body = [pull.body, ...doubts].filter((text) => text.trim() !== '').join('\n\n');
  if (body === '' && review?.state === 'commented') return [];
  return [{ author, createdAt, body, isEditedByOther: pull.isEditedByOther, pull }];
}
