import type { Comment } from '../board/board.js';
import type { Pull } from './facts.js';
import type { Entry } from './history.js';
import type { Step, Wait } from './next.js';
import { isApprover, isFromTrustedPerson } from './people.js';
import { heardOn, type Reply, repliesAfter } from './pull-replies.js';
import { nextStepNumber, quoted, step, type Subject, waitForHuman } from './step.js';
import { isHarmless, readVerdict } from './verdict.js';

export const HOW_TO_REPLY = 'Reply `Approved`, or `Rejected: <what to change>`.';

/** Marks the remark that answers a reply which decided nothing. */
export const ABOUT_A_REPLY = 'reply';

export interface Decision {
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
  outdated:
    'That was given on another commit, or before the request, so nothing has moved. Look at the pull request as it is now.',
};

interface Answer {
  kind: keyof typeof ANSWERS | 'no-approver';
  body: string;
  isOnPull: boolean;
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
  pull?: Pull,
): Decision | Step | Wait {
  let standing: Standing = {};
  const asked = [request.comment.body];
  for (const comment of repliesAfter(subject.issue, request, pull, approvers)) {
    if (comment.note) asked.push(comment.body);
    if (comment.note?.about === ABOUT_A_REPLY) standing = afterAnswer(standing, comment);
    else if (!isFromTrustedPerson(comment, approvers)) continue;
    else if (isApprover(comment.author, approvers))
      standing = afterApprover(standing, comment, request, asked);
    else standing = afterColleague(standing, comment);
  }
  const { decision, answer } = standing;
  if (decision) return decision;
  if (!answer) return waitForHuman(subject.issue, reason);
  const heard = pull && heardOn(pull);
  const note = { type: 'remark', about: ABOUT_A_REPLY, outcome: answer.kind, heard } as const;
  const marker = `${subject.issue.number}/${nextStepNumber(subject.history)}`;
  const onPull =
    pull && answer.isOnPull ? { pull, comment: { marker, text: answer.body } } : undefined;
  return step(subject, { note, body: answer.body, onPull });
}

function afterApprover(
  standing: Standing,
  reply: Reply,
  request: Entry,
  asked: readonly string[],
): Standing {
  const { author, body, isEditedByOther, pull } = reply;
  const { decision, isExplained } = standing;
  const answered = (kind: keyof typeof ANSWERS): Standing => ({
    isExplained,
    answer: { kind, body: `${ANSWERS[kind]} ${HOW_TO_REPLY}`, isOnPull: pull !== undefined },
  });
  const review = pull?.review?.state ?? 'commented';
  // One that still stands has sent the issue back already, so its author has replaced this one.
  if (review === 'changes-requested') return { isExplained };
  // Before the edit it may have been an objection, so no approval outlasts it.
  if (isEditedByOther && review !== 'approved')
    return decision?.outcome === 'rejected' ? standing : answered('edited');
  const setting = { author: author.name, asked };
  const verdict = review === 'approved' ? { type: review } : readVerdict(body, setting);
  if (verdict.type === 'approved' && isOutdated(reply, request)) {
    return decision ? standing : answered('outdated');
  }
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

/** GitHub moves a review to the new commit after some pushes, so its time must agree too. */
function isOutdated({ pull }: Reply, request: Entry): boolean {
  if (!pull) return false;
  if (pull.review && pull.review.commit !== request.commit) return true;
  return Date.parse(pull.createdAt) < Date.parse(request.comment.createdAt);
}

function afterColleague(standing: Standing, { author, body, pull }: Reply): Standing {
  const { type } = readVerdict(body);
  const isReview = (pull?.review?.state ?? 'commented') !== 'commented';
  if (standing.answer || (!isReview && type !== 'approved' && type !== 'rejected')) return standing;
  const cause = `${quoted(author.name)} is not an approver in botminter.yml`;
  return {
    ...standing,
    answer: {
      kind: 'no-approver',
      body: `${cause}, so nothing has moved.`,
      isOnPull: pull !== undefined,
    },
  };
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
