import type { Issue } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import type { Decision } from '../history/proposal.js';
import { isRequest } from '../history/requests.js';
import { requestId } from '../history/step.js';
import { truncate } from '../support/text.js';
import { isCommand, notForTeam } from './asides.js';
import type { Pull } from './facts.js';
import type { Entry } from '../history/history.js';
import { quoted } from './markdown.js';
import type { PlannedStep, Wait } from './next.js';
import { isApprover, isFromTrustedPerson } from './people.js';
import { heardOn, type Reply, repliesAfter } from './pull-replies.js';
import { addressed, type Addressed } from './reply/address.js';
import { isHandOver, isOrder, TAKE_OVER } from './reply/orders.js';
import { nextStepNumber, step, type Subject, waitForHuman } from './step.js';
import { boundVerdict, isHarmless, readVerdict, verdictIn } from './verdict.js';

export const HOW_TO_REPLY = 'Reply `Approved`, or `Rejected: <what to change>`.';

/** A step's comment has all of it. */
const NOTED_FEEDBACK = 1000;

/** A decision that no step has recorded yet. */
export interface Decided extends Decision {
  type: 'decided';
  by: string;
}

/** What the team says to a reply that decides nothing. The key is the step's `because`. */
const ANSWERS = {
  talk: 'That is no verdict, so nothing has moved.',
  unclear:
    'That is not a plain verdict, so nothing has moved. Besides its approving words, an approval may hold only thanks, praise and what you have checked. In a mail, leave out your signature and the quoted part. Quote only what the team wrote.',
  withdrawn:
    'That is not a plain verdict, and it withdraws the approval above, so nothing has moved.',
  edited:
    'Someone other than its author has edited that comment, so it decides nothing and nothing has moved.',
  outdated:
    'That was given on another commit, or before the request, so nothing has moved. Look at the work as it is now.',
};

interface Answer {
  kind: keyof typeof ANSWERS | 'no-approver';
  body: string;
  isOnPull: boolean;
}

/** Whoever means to take the work over does not want it merged. */
const NOT_TAKEN: Answer = {
  kind: 'withdrawn',
  body: `\`${TAKE_OVER}\` counts only on the issue, so the team still has it. No approval before that comment counts.`,
  isOnPull: true,
};

/** Where the replies to a request stand, after each in turn. */
interface ReplyState {
  decision?: Decided;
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
): Decided | PlannedStep | Wait {
  let state: ReplyState = {};
  const asked = teamTexts(subject.issue);
  /** One that its author has since put in doubt decides nothing, but lets no approval pass. */
  const rejections = new Map<string, Decided & { isDoubted?: boolean }>();
  const readApprover = (reply: Reply, to: Addressed): ReplyState => {
    const read = (from: ReplyState): ReplyState =>
      afterApprover(from, reply, to, isForOtherRequest(subject, reply, opening), asked);
    const name = reply.author.name.toLowerCase();
    const earlier = rejections.get(name);
    const { decision } = read({ decision: earlier?.isDoubted ? undefined : earlier });
    if (decision?.verdict === 'approved') rejections.delete(name);
    else if (decision) rejections.set(name, decision);
    else if (earlier) rejections.set(name, { ...earlier, isDoubted: true });
    return read(state);
  };
  for (const comment of repliesAfter(subject.issue, opening, pull, approvers)) {
    if (comment.step?.type === 'answer') state = afterAnswer(state, comment.step);
    if (!isFromTrustedPerson(comment, approvers)) continue;
    const to = addressed(comment, subject.issue, approvers);
    if (comment.pull && isOrder(to.toTeam, TAKE_OVER)) state = { answer: NOT_TAKEN };
    else if (!to.other && isHandOver(to.toTeam)) continue;
    else if (isApprover(comment.author, approvers)) state = readApprover(comment, to);
    else state = afterColleague(state, comment, to);
  }
  const { answer } = state;
  const decision =
    [...rejections.values()].findLast(({ isDoubted }) => !isDoubted || state.decision) ??
    state.decision;
  if (decision) return decision;
  if (!answer) return waitForHuman(subject.issue, reason, 'verdict');
  return answerStep(subject, answer, pull);
}

/** What a reply may quote without putting its verdict in doubt. */
export function teamTexts({ comments }: Issue): string[] {
  return comments.flatMap(({ note, body }) => (note ? body : []));
}

/** What a step keeps of a decision on `request`. */
export function recordOf(
  { verdict, by, via, rule, reply, at, feedback }: Decided,
  request: Entry,
): Decision {
  const words = feedback ? truncate(feedback, NOTED_FEEDBACK) : undefined;
  return { request: requestId(request), verdict, by, via, rule, reply, at, feedback: words };
}

/** Who has decided in a reply, by what way, and when. */
export function sourceOf(reply: Reply): Pick<Decided, 'by' | 'via' | 'reply' | 'at'> {
  const { author, createdAt, binding, pull } = reply;
  const via = pull?.review ? 'review' : (binding?.via ?? 'comment');
  return { by: author.name, via, reply: pull?.id ?? commentId(reply), at: createdAt };
}

/** Says it on the issue, and also on the pull request if the reply was there. */
export function answerStep(subject: Subject, answer: Answer, pull: Pull | undefined): PlannedStep {
  const heard = pull && heardOn(pull);
  const note = { type: 'answer', because: answer.kind, heard } as const;
  const marker = `${subject.issue.number}/${nextStepNumber(subject.history)}`;
  const onPull =
    pull && answer.isOnPull ? { pull, comment: { marker, text: answer.body } } : undefined;
  return step(subject, { note, body: answer.body, onPull });
}

function afterApprover(
  state: ReplyState,
  reply: Reply,
  { toTeam, other }: Addressed,
  isOutdated: boolean,
  asked: readonly string[],
): ReplyState {
  const { author, body, isEditedByOther, pull } = reply;
  const { decision, isExplained } = state;
  const answered = (kind: keyof typeof ANSWERS): ReplyState => ({
    isExplained,
    answer: { kind, body: `${ANSWERS[kind]} ${HOW_TO_REPLY}`, isOnPull: pull !== undefined },
  });
  const review = pull?.review?.state ?? 'commented';
  // An open request for changes has sent the issue back already, so this one was superseded.
  if (review === 'changes-requested') return { isExplained };
  // Before the edit it may have been an objection, so no approval outlasts it.
  if (isEditedByOther && review !== 'approved')
    return decision?.verdict === 'rejected' ? state : answered('edited');
  const context = { author: author.name, asked };
  let verdict =
    review === 'approved'
      ? { type: review }
      : (boundVerdict(reply) ?? verdictIn(body, toTeam, context));
  // A review's comments on lines are part of `body`, so that they can object. They approve nothing.
  if (verdict.type === 'approved' && review === 'commented' && pull && pull.body !== body) {
    verdict = readVerdict(pull.body, context);
  }
  if (verdict.type === 'approved' && isOutdated) {
    return decision ? state : answered('outdated');
  }
  if (verdict.type === 'approved' || verdict.type === 'rejected') {
    const feedback = verdict.type === 'rejected' ? verdict.feedback : undefined;
    return {
      isExplained,
      decision: { type: 'decided', verdict: verdict.type, feedback, ...sourceOf(reply) },
    };
  }
  if (decision?.verdict === 'approved')
    return isHarmless(body, context) ? state : answered('withdrawn');
  if (verdict.type === 'unclear') return answered('unclear');
  if (other && toTeam === '') {
    // On the issue, `asidesOn` says so.
    if (!pull || decision || (isExplained && !isCommand(other.words))) return state;
    return {
      isExplained,
      answer: { kind: 'talk', body: `That ${notForTeam(other.name)}`, isOnPull: true },
    };
  }
  const isOwed =
    !decision && !isExplained && (state.answer?.kind ?? 'no-approver') === 'no-approver';
  return isOwed ? answered('talk') : state;
}

/** Whether an approval may be meant for something else than what `opening` names. */
function isForOtherRequest({ issue, history }: Subject, reply: Reply, opening: Entry): boolean {
  const { pull, binding } = reply;
  const requests = history.filter(isRequest);
  const newest = requests.at(-1);
  if (binding && binding.request !== (newest && requestId(newest))) return true;
  const isBefore = ({ comment, index }: Entry): boolean =>
    pull
      ? Date.parse(pull.createdAt) < Date.parse(comment.createdAt)
      : issue.comments.indexOf(reply) < index;
  // GitHub moves a review to the new commit after some pushes, so its time must agree too.
  if (pull?.review) return pull.review.commit !== opening.proposal?.commit || isBefore(opening);
  // A comment names no commit. While the gate waits for CI, it may answer an earlier request.
  const isAmbiguous = opening.type === 'ci-wait' && requests.some(({ n }) => n < opening.n);
  const request = isAmbiguous ? requests.find(({ n }) => n > opening.n) : opening;
  return !request || isBefore(request);
}

function afterColleague(
  state: ReplyState,
  { author, body, pull }: Reply,
  { toTeam }: Addressed,
): ReplyState {
  const { type } = verdictIn(body, toTeam, {});
  const isReview = (pull?.review?.state ?? 'commented') !== 'commented';
  if (state.answer || (!isReview && type !== 'approved' && type !== 'rejected')) return state;
  const cause = `${quoted(author.name)} is not an approver in botminter.yml`;
  return {
    ...state,
    answer: {
      kind: 'no-approver',
      body: `${cause}, so nothing has moved.`,
      isOnPull: pull !== undefined,
    },
  };
}

function afterAnswer(
  { decision, isExplained }: ReplyState,
  { because }: Entry<'answer'>,
): ReplyState {
  // Once it is said to be withdrawn, deleting or editing the objection brings no approval back.
  const isVoid =
    (because === 'withdrawn' || because === 'edited') && decision?.verdict === 'approved';
  return {
    decision: isVoid ? undefined : decision,
    isExplained: isExplained === true || because !== 'no-approver',
  };
}

export function whoDecides(approvers: readonly string[]): string {
  const names = approvers.map((name) => `@${name.replace(/^@/, '')}`);
  return names.length > 0 ? ` Approvers: ${names.join(', ')}.` : '';
}
