import type { Issue } from '../board/board.js';
import { contentHash } from '../board/content-hash.js';
import { decisionOn, recordOf, whoDecides } from './decision.js';
import { type Entry, historyOf, lastOf } from '../history/history.js';
import type { PlannedStep, Wait } from './next.js';
import { isApprover, isTrusted } from './people.js';
import { quoted, step, type Subject } from './step.js';

const REASON = 'is from someone without write permission, and waits to be let in';

/** How far an issue is with being let in. That goes for its text as it is now: an edit undoes it. */
export function admissionOf(issue: Issue): 'asked' | 'let-in' | undefined {
  const last = lastAdmissionStep(historyOf(issue));
  if (last?.proposal.revision !== contentHash(issue)) return undefined;
  if (last.type === 'admission') return 'asked';
  return last.decision.verdict === 'approved' ? 'let-in' : undefined;
}

/** Whether the team may work on an issue, and a hat read it. */
export function isAdmitted(issue: Issue, approvers: readonly string[]): boolean {
  if (issue.note || isTrusted(issue.author, approvers)) return true;
  const isChosenByApprover = issue.chosenBy?.some((person) => isApprover(person, approvers));
  return isChosenByApprover === true || admissionOf(issue) === 'let-in';
}

/** What is next for an issue that is not admitted. */
export function seekAdmission(subject: Subject, approvers: readonly string[]): PlannedStep | Wait {
  const revision = contentHash(subject.issue);
  const last = lastAdmissionStep(subject.history);
  if (!last || admissionOf(subject.issue) !== 'asked') {
    const cause =
      last && last.proposal.revision !== revision
        ? ' It has been edited since it was last put to them.'
        : subject.issue.chosenBy?.length === 0
          ? ' It has been edited since it was given to the team.'
          : '';
    return step(subject, {
      note: { type: 'admission', proposal: { revision, text: revision } },
      // The reporter reads this too, and has nothing to do about it.
      body: `For the maintainers: this issue waits to be let in. An approver can reply \`Approved\` to let the team work on it, or \`Rejected\` to close it.${cause}${whoDecides(approvers)}`,
    });
  }
  const decision = decisionOn(subject, approvers, last, REASON);
  if (decision.type !== 'decided') return decision;
  const isIn = decision.verdict === 'approved';
  return step(subject, {
    note: { type: 'admitted', proposal: last.proposal, decision: recordOf(decision, last) },
    body: `${isIn ? 'Let in' : 'Turned down'} by ${quoted(decision.by)}.`,
    close: !isIn,
  });
}

function lastAdmissionStep(history: readonly Entry[]): Entry<'admission' | 'admitted'> | undefined {
  const ofText = history.filter(({ proposal }) => proposal?.commit === undefined);
  return lastOf(ofText, 'admission', 'admitted');
}
