// While a person has taken an issue over, the team runs and merges nothing on it or its children.
import type { Comment, Issue } from '../board/board.js';
import { quoted } from './markdown.js';
import type { PlannedStep, Wait } from './next.js';
import { isFromTrustedPerson } from './people.js';
import { aboutTakeOver, addressed, takesOver } from './reply/address.js';
import { HAND_BACK, isOrder } from './reply/orders.js';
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
  const about = aboutTakeOver(order);
  const who = quoted(order.author.name);
  const back = `botminter board give ${issue.number}`;
  if (history.some((entry) => entry.about === about))
    return waitForHuman(issue, `is taken over by ${who}, and waits for '${back}'`);
  return step(subject, {
    note: { type: 'remark', about },
    body: `${who} has taken this over. The team runs and merges nothing here until \`${back}\`, or the reply \`${HAND_BACK}\`.`,
  });
}
