import type { Comment, Issue } from '../board/board.js';
import { fateOf } from './evidence.js';
import { type Entry, historyOf } from '../history/history.js';
import { isFromTrustedPerson } from './people.js';
import { inlineCode, quoted } from './step.js';
import { isHarmless } from './verdict.js';

const LISTED = 10;

/**
 * A gate's warnings about comments that came too late for the last hat, on an issue or on its merged
 * children. To run that hat again for each would pay for every "thanks".
 */
export function unreadWarnings(
  issue: Issue,
  children: readonly Issue[],
  approvers: readonly string[],
): string[] {
  const merged = children.filter((child) => fateOf(child) === 'merged');
  // An epic's own comments go to the hats of its children too.
  const readBelow = Math.max(0, ...merged.map((child) => lastHatOn(child)?.readAbove ?? 0));
  const line = ({ author, body }: Comment, place = ''): string =>
    `**No hat has read** what ${quoted(author.name)} wrote${place}: ${inlineCode(body, 200)}`;
  const lines = [
    ...unreadOn(issue, approvers, readBelow).map((comment) => line(comment)),
    ...merged.flatMap((child) =>
      unreadOn(child, approvers).map((comment) => line(comment, ` on issue ${child.number}`)),
    ),
  ];
  const rest = lines.length > LISTED ? [`No hat has read ${lines.length - LISTED} more.`] : [];
  return [...lines.slice(0, LISTED), ...rest].map((line) => `- ⚠️ ${line}`);
}

function lastHatOn(issue: Issue): Entry | undefined {
  return historyOf(issue).findLast(
    ({ type, member }) => type === 'outcome' && member !== undefined,
  );
}

function unreadOn(issue: Issue, approvers: readonly string[], readBelow = 0): Comment[] {
  const history = historyOf(issue);
  const last = lastHatOn(issue);
  if (last?.read === undefined) return [];
  // What follows a request is a reply to it.
  const request = history.find(({ type, index }) => type === 'request' && index > last.index);
  return issue.comments
    .slice(Math.max(last.read, readBelow), request?.index)
    .filter((comment) => isFromTrustedPerson(comment, approvers) && !isHarmless(comment.body));
}
