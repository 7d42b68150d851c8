import type { PullReply } from '../hosts/forge.js';
import { own } from '../support/own.js';
import { answerStep } from './decision.js';
import type { Review, Revision, PlannedStep } from './next.js';
import { isApprover } from './people.js';
import { lastWorkingStatus, resume } from './placement.js';
import { ERROR } from './process.js';
import { heardOn, unheardReplies } from './pull-replies.js';
import { mergedByHand, mergeOfPull } from './pull-request.js';
import { addressed } from './reply/address.js';
import { RETRY } from './reply/orders.js';
import type { Route } from './route.js';
import type { Subject } from './step.js';
import { givesOrder } from './verdict.js';
import type { View } from './view.js';

/** An issue in `error` still follows what people do on its pull request. */
export function followPull(
  view: View,
  subject: Subject,
  route: Route,
  revision: Revision | undefined,
): Review | PlannedStep | undefined {
  const { process, issue, history, project } = subject;
  const at = lastWorkingStatus(subject, route);
  const status = own(process.statuses, at);
  const mayHaveCode = history.some(
    ({ from, proposal }) =>
      proposal?.commit !== undefined || own(process.statuses, from)?.code === 'write',
  );
  if (at === undefined || !status || !mayHaveCode) return undefined;
  if (!revision) {
    return { type: 'review', issue, project, at: ERROR, code: true, merges: false, files: [] };
  }
  const { pull } = revision;
  if (!pull) return undefined;
  const merged = mergedByHand(
    { ...subject, view, kind: route.kind, at, status },
    mergeOfPull(pull),
  );
  if (merged) return merged;
  const replies = unheardReplies(subject, pull, view.approvers);
  const isRetry = (reply: PullReply): boolean =>
    !reply.isEditedByOther && givesOrder(addressed(reply, issue, view.approvers).toTeam, RETRY);
  if (replies.some(isRetry)) {
    return resume(subject, route, ERROR, heardOn(pull));
  }
  if (!replies.some(({ author }) => isApprover(author, view.approvers))) return undefined;
  const body = `The team has stopped at an error, so nothing has moved. ${issue.url ?? `Issue ${issue.number}`} says why. Reply \`Retry\` to go on.`;
  return answerStep(subject, { kind: 'talk', body, isOnPull: true }, pull);
}
