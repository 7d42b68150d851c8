import { commentsAfter, type Entry } from './history.js';
import type { Step, Wait } from './next.js';
import { isApprover, isFromTrustedPerson } from './people.js';
import { quoted, step, type Subject, waitForHuman } from './step.js';
import { readVerdict } from './verdict.js';

export const HOW_TO_REPLY = 'Reply `Approved`, or `Rejected: <what to change>`.';

/** Marks the remark that answers a reply which decided nothing. */
export const ABOUT_A_REPLY = 'reply';

interface Decision {
  type: 'decided';
  by: string;
  outcome: 'approved' | 'rejected';
  feedback: string;
}

/** The newest verdict after a request decides. One that cannot is answered, once. */
export function decisionOn(
  subject: Subject,
  approvers: readonly string[],
  request: Entry,
  reason: string,
): Decision | Step | Wait {
  let isAnswered = false;
  let answer: string | undefined;
  for (const comment of commentsAfter(subject.issue, request).reverse()) {
    isAnswered ||= comment.note?.about === ABOUT_A_REPLY;
    if (!isFromTrustedPerson(comment, approvers)) continue;
    const { author, body } = comment;
    const verdict = readVerdict(body);
    if (verdict.type === 'none') continue;
    if (!isApprover(author, approvers)) {
      const cause = `${quoted(author.name)} is not an approver in botminter.yml`;
      if (!isAnswered && verdict.type !== 'unclear') answer = `${cause}, so nothing has moved.`;
    } else if (verdict.type === 'unclear') {
      if (!isAnswered)
        answer = `That is not a plain verdict, so nothing has moved. ${HOW_TO_REPLY}`;
      break;
    } else {
      const feedback = verdict.type === 'rejected' ? verdict.feedback : '';
      return { type: 'decided', by: author.name, outcome: verdict.type, feedback };
    }
  }
  if (answer === undefined) return waitForHuman(subject.issue, reason);
  return step(subject, { note: { type: 'remark', about: ABOUT_A_REPLY }, body: answer });
}

export function whoDecides(approvers: readonly string[]): string {
  const names = approvers.map((name) => `@${name.replace(/^@/, '')}`);
  return names.length > 0 ? ` Approvers: ${names.join(', ')}.` : '';
}
