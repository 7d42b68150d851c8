import { commentsAfter, type Entry } from './history.js';
import type { Step, Wait } from './next.js';
import { isApprover } from './people.js';
import { step, type Subject, waitForHuman } from './step.js';
import { readVerdict } from './verdict.js';

export const HOW_TO_REPLY = 'Reply `Approved`, or `Rejected: <what to change>`.';

interface Decision {
  type: 'decided';
  by: string;
  outcome: 'approved' | 'rejected';
  feedback: string;
}

/** The newest verdict after a request decides. An unclear one is answered, once. */
export function decisionOn(
  subject: Subject,
  approvers: readonly string[],
  request: Entry,
  reason: string,
): Decision | Step | Wait {
  let isAnswered = false;
  for (const { note, author, body } of commentsAfter(subject.issue, request).reverse()) {
    isAnswered ||= note?.about === 'unclear';
    if (note || !isApprover(author, approvers)) continue;
    const verdict = readVerdict(body);
    if (verdict.type === 'none') continue;
    if (verdict.type !== 'unclear') {
      const feedback = verdict.type === 'rejected' ? verdict.feedback : '';
      return { type: 'decided', by: author.name, outcome: verdict.type, feedback };
    }
    if (isAnswered) break;
    return step(subject, {
      note: { type: 'remark', about: 'unclear' },
      body: `That is not a plain verdict, so nothing has moved. ${HOW_TO_REPLY}`,
    });
  }
  return waitForHuman(subject.issue, reason);
}

export function whoDecides(approvers: readonly string[]): string {
  const names = approvers.map((name) => `@${name.replace(/^@/, '')}`);
  return names.length > 0 ? ` Approvers: ${names.join(', ')}.` : '';
}
