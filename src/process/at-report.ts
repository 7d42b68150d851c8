// A status at which a hat's report is the product. Nothing is merged, and no verdict is needed.
import type { Comment } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import { contentHash } from '../board/content-hash.js';
import { type Entry, lastOf } from '../history/history.js';
import type { Proposal } from '../history/proposal.js';
import { standingRequest } from '../history/requests.js';
import { type NewStep, requestId } from '../history/step.js';
import { shortHash } from '../support/hash.js';
import { oneLine, plural, truncate } from '../support/text.js';
import { recordOf, sourceOf, teamTexts, whoDecides } from './decision.js';
import { describeStart, leadOf } from './findings.js';
import { reportUnderReview } from './gate.js';
import { quoted } from './markdown.js';
import type { PlannedStep, Wait } from './next.js';
import { isApprover, isFromTrustedPerson } from './people.js';
import type { Position } from './position.js';
import { ENDED, FOLLOW_UP, targetOf } from './process.js';
import { type Proposed, proposedIn } from './proposed-issues.js';
import { addressed } from './reply/address.js';
import { isHandOver } from './reply/orders.js';
import { meaningOf } from './reply/to-report.js';
import { step, waitForHuman } from './step.js';

interface Reply {
  comment: Comment;
  /** Its place on the issue. */
  index: number;
  meaning: ReturnType<typeof meaningOf>;
}

/** A follow-up goes back to the hat, thanks end the issue, and an approval files what the report proposes. */
export function atReport(position: Position): PlannedStep | Wait {
  const { issue, history, at, status, kind, project } = position;
  const report = reportUnderReview(history, status);
  if (!report) {
    const note = { type: 'placed', from: at, to: targetOf(status, FOLLOW_UP, kind) } as const;
    return step(position, { note, body: 'There is no report yet, so a hat writes one.' });
  }
  const proposed = proposedIn(position, report);
  const replies = newReplies(position, proposed);
  const followUps = replies.filter(({ meaning }) => meaning === 'follow-up');
  if (followUps.length > 0) return leaveAfter(position, FOLLOW_UP, followUps, 'A follow-up from');

  const text = contentHash(issue);
  const revision = shortHash(JSON.stringify([text, project, report.comment.body, proposed.list]));
  const request = standingRequest(history, at);
  if (request?.proposal.revision !== revision) {
    return offerReport(position, report, proposed, { revision, text }, request !== undefined);
  }
  const answered = Math.max(report.index, lastOf(history, 'answer')?.index ?? -1);
  const open = replies.filter(({ index }) => index > answered);
  return (
    afterLastReply(position, request, proposed, open) ??
    waitForHuman(issue, `has its report, and waits for a reply or thanks at ${at}`, 'reply')
  );
}

/** What writers have said that no hat has read. Each comment is a follow-up at most once. */
function newReplies({ issue, history, view }: Position, { children }: Proposed): Reply[] {
  const dealtWith = new Set(
    history.flatMap(({ read = [], replies = [] }) => [...read, ...replies]),
  );
  const asked = teamTexts(issue);
  let isApproved = false;
  return issue.comments.flatMap((comment, index) => {
    if (!isFromTrustedPerson(comment, view.approvers) || dealtWith.has(commentId(comment)))
      return [];
    const { toTeam } = addressed(comment, issue, view.approvers);
    // After an approval, words to a colleague may take it back.
    if ((toTeam === '' && !isApproved) || isHandOver(toTeam)) return [];
    const context = { author: comment.author.name, asked };
    const read = (body: string): Reply['meaning'] =>
      meaningOf({ ...comment, body }, context, children.length > 0);
    const whole = read(comment.body);
    const meaning = whole === 'approved' ? read(toTeam) : whole;
    isApproved ||= meaning === 'approved';
    return { comment, index, meaning };
  });
}

/** What replies that are no follow-ups lead to, if there are any. */
function afterLastReply(
  position: Position,
  request: Entry,
  proposed: Proposed,
  replies: Reply[],
): PlannedStep | undefined {
  const { approvers } = position.view;
  const approval = replies.findLast(
    ({ comment: { author, binding }, index, meaning }) =>
      meaning === 'approved' &&
      isApprover(author, approvers) &&
      index > request.index &&
      (binding === undefined || binding.request === requestId(request)),
  );
  if (approval) return fileProposed(position, request, proposed, approval);
  const last = replies.at(-1);
  if (!last) return undefined;
  // To close it would drop the issues that somebody seems to want.
  const doubtful = replies.findLast(({ meaning }) => meaning !== 'thanks');
  if (!doubtful) return leaveAfter(position, ENDED, [last], 'Ended by');
  const { author } = doubtful.comment;
  const cause =
    doubtful.meaning === 'assent'
      ? 'That does not say whether the proposed issues are wanted'
      : isApprover(author, approvers)
        ? 'That was given before the issues were listed as they are now'
        : `${quoted(author.name)} is not an approver in botminter.yml`;
  return step(position, {
    note: { type: 'answer', because: 'not-filed' },
    body: `${cause}, so nothing is filed. An approver's \`Approved\` files them, and \`Thanks\` ends this without them.`,
  });
}

function leaveAfter(
  position: Position,
  outcome: string,
  replies: Reply[],
  opening: string,
): PlannedStep {
  const names = new Set(replies.map(({ comment }) => quoted(comment.author.name)));
  return step(position, {
    note: noteOn(position, outcome, replies),
    signedAt: position.at,
    body: `${opening} ${[...names].join(', ')}.`,
  });
}

function fileProposed(
  position: Position,
  request: Entry,
  { children, list }: Proposed,
  approval: Reply,
): PlannedStep {
  const decided = { type: 'decided', verdict: 'approved', ...sourceOf(approval.comment) } as const;
  return step(position, {
    note: { ...noteOn(position, ENDED, [approval]), decision: recordOf(decided, request) },
    signedAt: position.at,
    body: `Filed as ${quoted(decided.by)} approved.\n\n${list}`,
    children,
  });
}

function noteOn(
  { at, status, kind }: Position,
  outcome: string,
  replies: Reply[],
): Extract<NewStep, { type: 'replied' }> {
  const ids = replies.map(({ comment }) => commentId(comment));
  return { type: 'replied', from: at, to: targetOf(status, outcome, kind), outcome, replies: ids };
}

/** Says how to reply, and exactly what an approval would file. */
function offerReport(
  position: Position,
  report: Entry,
  { children, list, fault }: Proposed,
  proposal: Proposal,
  isAgain: boolean,
): PlannedStep {
  const { at, status, view } = position;
  const body = [
    isAgain && 'The issue or its report has changed, so no approval above counts.',
    `${status.description ?? 'The report is above.'} Any reply is a follow-up. \`Thanks\`, or closing the issue, ends it.`,
    children.length > 0 &&
      `The report proposes ${plural(children.length, 'issue')}. Only the reply \`Approved\` files what is listed here, and ends this.${describeStart(report)}${whoDecides(view.approvers)}\n\n${list}`,
    fault && `The issues that it proposes cannot be filed: ${fault}. Reply to have that mended.`,
  ];
  return {
    ...step(position, {
      note: { type: 'request', from: at, to: at, proposal, isReport: true },
      signedAt: at,
      body: body.filter(Boolean).join('\n\n'),
      notice: `has its report; reply on the issue. ${truncate(oneLine(leadOf(report)), 500)}`,
    }),
    summary: `#${position.issue.number} report delivered`,
  };
}
