import type { Comment } from '../board/board.js';
import { commentsAfter, type Entry } from './history.js';
import type { Step, Wait } from './next.js';
import { isApprover, isFromTrustedPerson } from './people.js';
import { quoted, step, type Subject, waitForHuman } from './step.js';
import { isHarmless, readVerdict } from './verdict.js';

export const HOW_TO_REPLY = 'Reply `Approved`, or `Rejected: <what to change>`.';

/** Marks the remark that answers a reply which decided nothing. */
export const ABOUT_A_REPLY = 'reply';

interface Decision {
  type: 'decided';
  by: string;
  outcome: 'approved' | 'rejected';
  feedback: string;
}

/** What the team says to a reply that decides nothing. The key is the remark's `outcome`. */
const ANSWERS = {
  talk: 'That is no verdict, so nothing has moved.',
  unclear:
    'That is not a plain verdict, so nothing has moved. Besides its approving words, an approval may hold only thanks, praise and what you have checked. In a mail, leave out your signature and the quoted part.',
  withdrawn:
    'That is not a plain verdict, and it withdraws the approval above, so nothing has moved.',
  edited:
    'Someone other than its author has edited that comment, so it decides nothing and nothing has moved.',
};

interface Answer {
  kind: keyof typeof ANSWERS | 'no-approver';
  body: string;
}

/** Where the replies to a request stand, after each in turn. */
interface Standing {
  decision?: Decision;
  /** What the team still has to say. */
  answer?: Answer;
  /** An approver has been told how to reply. */
  isExplained?: boolean;
}

/** The newest verdict after a request decides. A reply that cannot is answered, once. */
export function decisionOn(
  subject: Subject,
  approvers: readonly string[],
  request: Entry,
  reason: string,
): Decision | Step | Wait {
  let standing: Standing = {};
  const asked = [request.comment.body];
  for (const comment of commentsAfter(subject.issue, request)) {
    if (comment.note) asked.push(comment.body);
    if (comment.note?.about === ABOUT_A_REPLY) standing = afterAnswer(standing, comment);
    else if (!isFromTrustedPerson(comment, approvers)) continue;
    else if (isApprover(comment.author, approvers))
      standing = afterApprover(standing, comment, asked);
    else standing = afterColleague(standing, comment);
  }
  const { decision, answer } = standing;
  if (decision) return decision;
  if (!answer) return waitForHuman(subject.issue, reason);
  const note = { type: 'remark', about: ABOUT_A_REPLY, outcome: answer.kind } as const;
  return step(subject, { note, body: answer.body });
}

function afterApprover(
  standing: Standing,
  { author, body, isEditedByOther }: Comment,
  asked: readonly string[],
): Standing {
  const { decision, isExplained } = standing;
  const answered = (kind: keyof typeof ANSWERS): Standing => ({
    isExplained,
    answer: { kind, body: `${ANSWERS[kind]} ${HOW_TO_REPLY}` },
  });
  // Before the edit it may have been an objection, so no approval outlasts it.
  if (isEditedByOther) return decision?.outcome === 'rejected' ? standing : answered('edited');
  const setting = { author: author.name, asked };
  const verdict = readVerdict(body, setting);
  if (verdict.type === 'approved' || verdict.type === 'rejected') {
    const feedback = verdict.type === 'rejected' ? verdict.feedback : '';
    return {
      isExplained,
      decision: { type: 'decided', by: author.name, outcome: verdict.type, feedback },
    };
  }
  if (decision?.outcome === 'approved')
    return isHarmless(body, setting) ? standing : answered('withdrawn');
  if (verdict.type === 'unclear') return answered('unclear');
  const isOwed =
    !decision && !isExplained && (standing.answer?.kind ?? 'no-approver') === 'no-approver';
  return isOwed ? answered('talk') : standing;
}

function afterColleague(standing: Standing, { author, body }: Comment): Standing {
  const { type } = readVerdict(body);
  if (standing.answer || (type !== 'approved' && type !== 'rejected')) return standing;
  const cause = `${quoted(author.name)} is not an approver in botminter.yml`;
  return { ...standing, answer: { kind: 'no-approver', body: `${cause}, so nothing has moved.` } };
}

function afterAnswer({ decision, isExplained }: Standing, { note }: Comment): Standing {
  // Once it is said to be withdrawn, deleting or editing the objection brings no approval back.
  const isVoid =
    (note?.outcome === 'withdrawn' || note?.outcome === 'edited') &&
    decision?.outcome === 'approved';
  return {
    decision: isVoid ? undefined : decision,
    isExplained: isExplained === true || note?.outcome !== 'no-approver',
  };
}

export function whoDecides(approvers: readonly string[]): string {
  const names = approvers.map((name) => `@${name.replace(/^@/, '')}`);
  return names.length > 0 ? ` Approvers: ${names.join(', ')}.` : '';
}
