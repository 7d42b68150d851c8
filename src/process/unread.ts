import type { Comment, Issue } from '../board/board.js';
import { fateOf } from './evidence.js';
import { historyOf } from './history.js';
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
  // An epic's own comments go to the hats of its children.
  const issues = children.length > 0 ? children.filter((it) => fateOf(it) === 'merged') : [issue];
  const lines = issues.flatMap((each) =>
    unreadOn(each, approvers).map(({ author, body }) => {
      const place = each === issue ? '' : ` on issue ${each.number}`;
      return `**No hat has read** what ${quoted(author.name)} wrote${place}: ${inlineCode(body, 200)}`;
    }),
  );
  const rest = lines.length > LISTED ? [`No hat has read ${lines.length - LISTED} more.`] : [];
  return [...lines.slice(0, LISTED), ...rest].map((line) => `- ⚠️ ${line}`);
}

function unreadOn(issue: Issue, approvers: readonly string[]): Comment[] {
  const history = historyOf(issue);
  const last = history.findLast(({ type, member }) => type === 'outcome' && member !== undefined);
  if (last?.read === undefined) return [];
  // What follows a request is a reply to it.
  const request = history.find(({ type, index }) => type === 'request' && index > last.index);
  return issue.comments
    .slice(last.read, request?.index)
    .filter((comment) => isFromTrustedPerson(comment, approvers) && !isHarmless(comment.body));
}
