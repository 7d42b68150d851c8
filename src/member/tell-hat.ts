// What people say to a hat that is at work: on its issue, or as guidance to its member.
import type { Change, Comment } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import { MAX_BODY_CHARS } from '../board/limits.js';
import { tellIssue } from '../job/tell-issue.js';
import { quoted } from '../process/markdown.js';
import type { Job } from '../process/next.js';
import { isFromTrustedPerson } from '../process/people.js';
import { addressed } from '../process/reply/address.js';
import { steerText } from '../process/reply/orders.js';
import { GUIDANCE, isSteer } from '../process/steer.js';
import { commentChange } from '../process/step.js';
import { isHarmless } from '../process/verdict.js';
import type { View } from '../process/view.js';
import type { Context } from '../support/context.js';
import { maskOf } from '../support/mask.js';
import { truncate } from '../support/text.js';
import type { MemberSetup } from '../workspace/setup.js';

/** The human's words for one issue. `id` tells them from the same words at another time. */
export interface Guidance {
  id: string;
  issue: number;
  text: string;
}

/** Puts guidance on its issue as a steer, where any member finds it. It is safe to repeat. */
export async function postGuidance(
  { ctx, board, human, member }: MemberSetup,
  guidance: Guidance,
): Promise<void> {
  const { issue } = guidance;
  if ((await board.issue(issue))?.state !== 'open') {
    const notice = `The team has no open issue #${issue}, so no hat gets your guidance for it.`;
    ctx.report.warn(notice);
    return human.tell(notice);
  }
  await board.apply(guidanceChange(ctx, guidance, `the person who runs ${quoted(member)}`));
}

/** The team's comment that passes a person's words on as a steer. */
export function guidanceChange(
  { env }: Context,
  { id, issue, text }: Guidance,
  from: string,
): Change {
  const words = truncate(maskOf(env).text(text), MAX_BODY_CHARS - 200);
  const body = `${steerText(words)}\n\n(From ${from}.)`;
  return commentChange(issue, `${issue}-guidance-${id}`, body, GUIDANCE);
}

/** Says when the comments that have come during a job will be read, once for each that is the last. */
export async function answerComments(
  setup: MemberSetup,
  { open, approvers }: View,
  job: Job,
  { isAtWork }: { isAtWork: boolean },
): Promise<void> {
  const issue = open.get(job.issue.number);
  if (!issue) return;
  const { comments } = issue;
  const unanswered = comments.slice(comments.findLastIndex(({ note }) => note) + 1);
  if (unanswered.length === 0) return;
  const known = new Set(job.issue.comments.map(commentId));
  const news = unanswered.filter(
    (comment) =>
      isFromTrustedPerson(comment, approvers) &&
      !known.has(commentId(comment)) &&
      addressed(comment, issue, approvers).toTeam !== '' &&
      (isSteer(comment, issue, approvers) || !isHarmless(comment.body)),
  );
  const steer = news.findLast((comment) => isSteer(comment, issue, approvers));
  const plain = news.findLast((comment) => !isSteer(comment, issue, approvers));
  const of = ({ author, createdAt }: Comment): string =>
    `of ${quoted(author.name)} at ${createdAt}`;
  const { hat } = job;
  const lines = [
    steer && isAtWork && `${hat} is interrupted for the steer ${of(steer)}, and keeps its work.`,
    steer && !isAtWork && `${hat} has just finished, so the next hat gets the steer ${of(steer)}.`,
    plain &&
      `${hat} had begun before the comment ${of(plain)}. The next hat reads it; if a review comes first, its request names it. To reach a hat at once, start a comment with \`Steer:\`.`,
  ].filter(Boolean);
  if (lines.length > 0) await tellIssue(setup, job.issue.number, lines.join('\n\n'));
}
