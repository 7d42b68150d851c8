// While a person has taken an issue over, the team runs and merges nothing on it or its children.
import type { Comment, Issue } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import { isSameName } from '../board/intake.js';
import { quoted } from './markdown.js';
import type { PlannedStep, Wait } from './next.js';
import { isFromTrustedPerson } from './people.js';
import { addressed } from './reply/address.js';
import { HAND_BACK, isOrder, TAKE_OVER } from './reply/orders.js';
import { step, type Subject, waitForHuman, waitForTeam } from './step.js';
import { coveringParent, type View } from './view.js';

/** The comment that has taken the issue over, unless it has been handed back since. */
export function takenIn(issue: Issue, approvers: readonly string[]): Comment | undefined {
  const handsBack = (comment: Comment): boolean =>
    !comment.isEditedByOther && isOrder(addressed(comment, issue, approvers).toTeam, HAND_BACK);
  const last = issue.comments.findLast(
    (comment) =>
      isFromTrustedPerson(comment, approvers) &&
      (takesOver(comment, issue, approvers) || handsBack(comment)),
  );
  return last && !handsBack(last) ? last : undefined;
}

/** After a name, the order counts if the team writes under that login, or has confirmed the order. */
export function takesOver(comment: Comment, issue: Issue, approvers: readonly string[]): boolean {
  const { toTeam, other } = addressed(comment, issue, approvers);
  if (!other || toTeam !== '') return isOrder(toTeam, TAKE_OVER);
  const isTeams = ({ account, note }: Comment): boolean =>
    isSameName(account?.name, other.name) || note?.about === aboutOrder(comment);
  return isOrder(other.words, TAKE_OVER) && issue.comments.some(isTeams);
}

function aboutOrder(order: Comment): string {
  return `taken-${commentId(order)}`;
}

/** The issue itself, or else its parent, if a person has it. */
export function takenOver(view: View, issue: Issue): Issue | undefined {
  return [issue, coveringParent(view, issue)].find((each) => each && takenIn(each, view.approvers));
}

/** A step needs the issue's claim, so this one also says that its hat has ended. */
export function holdForPerson(view: View, subject: Subject): PlannedStep | Wait | undefined {
  const { issue, history } = subject;
  const order = takenIn(issue, view.approvers);
  if (!order) {
    const parent = takenOver(view, issue);
    return parent && waitForTeam(issue, `waits for #${parent.number}, which is taken over`);
  }
  const about = aboutOrder(order);
  const who = quoted(order.author.name);
  const back = `botminter board give ${issue.number}`;
  if (history.some((entry) => entry.about === about))
    return waitForHuman(issue, `is taken over by ${who}, and waits for '${back}'`);
  return step(subject, {
    note: { type: 'remark', about },
    body: `${who} has taken this over. The team runs and merges nothing here until \`${back}\`, or the reply \`${HAND_BACK}\`.`,
  });
}
