import type { Comment } from '../board/board.js';
import type { Pull } from './facts.js';
import type { Entry } from '../history/history.js';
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
interface ReplyState {
  decision?: Decision;
  /** What the team still has to say. */
  answer?: Answer;
  /** An approver has been told how to reply. */
  isExplained?: boolean;
}

/**
 * The newest verdict after `opening` decides, but only its author can take a rejection back.
 * A reply that decides nothing is answered, once.
 */
export function decisionOn(
  subject: Subject,
  approvers: readonly string[],
  opening: Entry,
  reason: string,
  pull?: Pull,
): Decision | Step | Wait {
  let standing: ReplyState = {};
  const asked = [opening.comment.body];
  /** One that its author has since put in doubt decides nothing, but lets no approval pass. */
  const rejections = new Map<string, Decision & { isDoubted?: boolean }>();
  const hear = (reply: Reply): ReplyState => {
    const read = (from: ReplyState): ReplyState =>
      afterApprover(from, reply, isOutdated(subject, reply, opening), asked);
    const name = reply.author.name.toLowerCase();
    const earlier = rejections.get(name);
    const { decision } = read({ decision: earlier?.isDoubted ? undefined : earlier });
    if (decision?.outcome === 'approved') rejections.delete(name);
    else if (decision) rejections.set(name, decision);
    else if (earlier) rejections.set(name, { ...earlier, isDoubted: true });
    return read(standing);
  };
  for (const comment of repliesAfter(subject.issue, opening, pull, approvers)) {
    if (comment.note) asked.push(comment.body);
    if (comment.note?.about === ABOUT_A_REPLY) standing = afterAnswer(standing, comment);
    else if (!isFromTrustedPerson(comment, approvers)) continue;
    else if (isApprover(comment.author, approvers)) standing = hear(comment);
    else standing = afterColleague(standing, comment);
  }
  const { answer } = standing;
  const decision =
    [...rejections.values()].findLast(({ isDoubted }) => !isDoubted || standing.decision) ??
    standing.decision;
  if (decision) return decision;
  if (!answer) return waitForHuman(subject.issue, reason);
  return answerStep(subject, answer, pull);
}

/** Says it on the issue, and also on the pull request if the reply was there. */
export function answerStep(subject: Subject, answer: Answer, pull: Pull | undefined): Step {
  const heard = pull && heardOn(pull);
  const note = { type: 'remark', about: ABOUT_A_REPLY, outcome: answer.kind, heard } as const;
  const marker = `${subject.issue.number}/${nextStepNumber(subject.history)}`;
  const onPull =
    pull && answer.isOnPull ? { pull, comment: { marker, text: answer.body } } : undefined;
  return step(subject, { note, body: answer.body, onPull });
}

function afterApprover(
  standing: ReplyState,
  reply: Reply,
  isEarly: boolean,
  asked: readonly string[],
): ReplyState {
  const { author, body, isEditedByOther, pull } = reply;
  const { decision, isExplained } = standing;
  const answered = (kind: keyof typeof ANSWERS): ReplyState => ({
    isExplained,
    answer: { kind, body: `${ANSWERS[kind]} ${HOW_TO_REPLY}`, isOnPull: pull !== undefined },
  });
  const review = pull?.review?.state ?? 'commented';
  // An open request for changes has sent the issue back already, so this one was superseded.
  if (review === 'changes-requested') return { isExplained };
  // Before the edit it may have been an objection, so no approval outlasts it.
  if (isEditedByOther && review !== 'approved')
    return decision?.outcome === 'rejected' ? standing : answered('edited');
  const context = { author: author.name, asked };
  let verdict = review === 'approved' ? { type: review } : readVerdict(body, context);
  // A review's comments on lines are part of `body`, so that they can object. They approve nothing.
  if (verdict.type === 'approved' && review === 'commented' && pull && pull.body !== body) {
    verdict = readVerdict(pull.body, context);
  }
  if (verdict.type === 'approved' && isEarly) {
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
    return isHarmless(body, context) ? standing : answered('withdrawn');
  if (verdict.type === 'unclear') return answered('unclear');
  const isOwed =
    !decision && !isExplained && (standing.answer?.kind ?? 'no-approver') === 'no-approver';
  return isOwed ? answered('talk') : standing;
}

/** Whether an approval may be meant for something else than what `opening` names. */
function isOutdated({ issue, history }: Subject, reply: Reply, opening: Entry): boolean {
  const { pull } = reply;
  const isBefore = ({ comment, index }: Entry): boolean =>
    pull
      ? Date.parse(pull.createdAt) < Date.parse(comment.createdAt)
      : issue.comments.indexOf(reply) < index;
  // GitHub moves a review to the new commit after some pushes, so its time must agree too.
  if (pull?.review) return pull.review.commit !== opening.commit || isBefore(opening);
  // A comment names no commit. While the gate waits for CI, it may answer an earlier request.
  const requests = history.filter(({ type }) => type === 'request' || type === 'admission');
  const isAmbiguous = opening.type === 'remark' && requests.some(({ n }) => n < opening.n);
  const request = isAmbiguous ? requests.find(({ n }) => n > opening.n) : opening;
  return !request || isBefore(request);
}

function afterColleague(standing: ReplyState, { author, body, pull }: Reply): ReplyState {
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

function afterAnswer({ decision, isExplained }: ReplyState, { note }: Comment): ReplyState {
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
