// Comments that no hat has read. To run a hat again for each would pay for every "thanks".
import type { Comment, Issue } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import { type Entry, historyOf, isReport } from '../history/history.js';
import type { Job } from './next.js';
import { isFromTrustedPerson } from './people.js';
import { isGuidance } from './steer.js';
import { isHarmless } from './verdict.js';

/** The ids of people's comments in a job's prompt that no earlier hat on its issue has had. */
export function newlyRead({ issue, leftOut = [], readAbove = [] }: Job): string[] {
  const known = new Set([...leftOut, ...readIn(historyOf(issue))]);
  const own = issue.comments.filter((each) => !each.note || isGuidance(each)).map(commentId);
  return [...readAbove, ...own].filter((id) => !known.has(id));
}

/** Those that came too late for the last hat, were edited since, or did not fit in its prompt. */
export function unreadOn(
  issue: Issue,
  approvers: readonly string[],
  children: readonly Issue[] = [],
): Comment[] {
  const history = historyOf(issue);
  const last = history.findLast(isReport);
  if (!last) return [];
  // An epic's own comments go to the hats of its children too.
  const below = children.flatMap(historyOf);
  const read = new Set(readIn([...history, ...below]));
  const readUntil =
    below
      .flatMap(({ readAboveUntil }) => readAboveUntil ?? [])
      .sort()
      .at(-1) ?? '';
  // What follows a request is a reply to it.
  const request = history.find(({ type, index }) => type === 'request' && index > last.index);
  return issue.comments
    .slice(0, request?.index)
    .filter((comment) => isFromTrustedPerson(comment, approvers) && comment.createdAt > readUntil)
    .filter((comment) => !read.has(commentId(comment)) && !isHarmless(comment.body));
}

function readIn(history: readonly Entry[]): string[] {
  return history.flatMap(({ read }) => read ?? []);
}
