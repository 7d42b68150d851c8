// The team cannot tell every name that people have for it, so it says when it has left a command alone.
import type { Change, Comment, Issue } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import { historyOf, lastQuestion } from '../history/history.js';
import { openRequest } from '../history/requests.js';
import { quoted } from './markdown.js';
import { isFromTrustedPerson } from './people.js';
import { addressed, takesOver } from './reply/address.js';
import { splitRules } from './reply/always.js';
import { HAND_BACK, isOrder, isSteerText, RETRY, START, TAKE_OVER } from './reply/orders.js';
import { commentChange } from './step.js';
import { givesOrder, readVerdict } from './verdict.js';

/** The comments that are still to be written about words for somebody else. They need no claim. */
export function asidesOn(issue: Issue, approvers: readonly string[]): Change[] {
  const told = new Set(issue.comments.map(({ note }) => note?.aside));
  return issue.comments.flatMap((comment, index) => {
    if (!isFromTrustedPerson(comment, approvers)) return [];
    const { toTeam, other } = addressed(comment, issue, approvers);
    if (!other || isCommand(toTeam) || countsAnyway(comment, issue, approvers)) return [];
    const history = historyOf(issue);
    const last = history.at(-1);
    const isNew = index > (last?.index ?? -1);
    const isMissed = isNew ? isCommand(other.words) : isStandingOrder(other.words);
    const isAwaited = isNew && toTeam === '' && (openRequest(issue) ?? lastQuestion(history));
    // Colleagues who talk while the team waits are told only once.
    const aside = isMissed ? commentId(comment) : isAwaited && `step-${String(last?.n)}`;
    if (!aside || told.has(aside)) return [];
    told.add(aside);
    const which = `The comment of ${quoted(comment.author.name)} at ${comment.createdAt}`;
    const id = `${issue.number}-aside-${aside}`;
    return commentChange(issue.number, id, `${which} ${notForTeam(other.name)}`, { aside });
  });
}

function countsAnyway(comment: Comment, issue: Issue, approvers: readonly string[]): boolean {
  return (
    readVerdict(comment.body).type === 'rejected' ||
    splitRules(comment.body).rules.length > 0 ||
    takesOver(comment, issue, approvers)
  );
}

/** One that counts wherever the issue is. */
function isStandingOrder(words: string): boolean {
  const isHandOver = isOrder(words, TAKE_OVER) || isOrder(words, HAND_BACK);
  return isHandOver || isSteerText(words) || splitRules(words).rules.length > 0;
}

export function isCommand(words: string): boolean {
  const { type } = readVerdict(words);
  const isVerdict = type === 'approved' || type === 'rejected';
  return isVerdict || isStandingOrder(words) || givesOrder(words, [...RETRY, ...START]);
}

/** Continues a sentence that starts with a comment. */
export function notForTeam(name: string): string {
  return `is addressed to ${quoted(name)}, so the team takes it for no command or answer. If it is meant for the team, write it again without the name.`;
}
