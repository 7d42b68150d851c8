import { contentHash } from '../board/content-hash.js';
import { shortHash } from '../support/hash.js';
import { own } from '../support/own.js';
import {
  isCiOverdue,
  jobsThat,
  ownFailures,
  sendBackForCi,
  standingCiWait,
  type UnderTest,
  waitForCi,
} from './ci.js';
import { type Decision, decisionOn } from './decision.js';
import type { Pull } from './facts.js';
import { type Entry, sinceArrival } from '../history/history.js';
import type { Merge, Review, Revision, Step, Wait } from './next.js';
import type { Position } from './position.js';
import { type Status, targetOf } from './process.js';
import { changesRequested, closingOf, mergedByHand } from './pull-request.js';
import { heardOn } from './pull-replies.js';
import { requestReview } from './request.js';
import { blockQuote, quoted, remarkOnce, step } from './step.js';
import { pathsFor } from './view.js';

/** The caveat of a request that was made because the wait for CI ran out. An approval of it waits no more. */
const CI_RUNNING = 'ci-running';

export function atGate(position: Position, revision?: Revision): Step | Review | Merge | Wait {
  const { view, issue, at, status, history, project } = position;
  const reviewed = own(view.process.statuses, status.gate?.reviews);
  const files = pathsFor(reviewed?.writes ?? [], issue.number, project);
  const merges = status.gate?.merges === true;
  const code = merges || reviewed?.code === 'write';
  const last = standingRequest(history, at);
  if (!revision && (code || files.length > 0)) {
    return { type: 'review', issue, project, at, code, merges, files, asked: last?.commit };
  }
  const { pull, ci, code: commit } = revision ?? {};
  const report = reportUnderReview(history, status);
  const parts = [contentHash(issue), project, report?.comment.body, commit, revision?.files];
  const id = shortHash(JSON.stringify(parts));
  const request = last?.revision === id ? last : undefined;
  const overtaken =
    pull && (mergedByHand(position, pull) ?? changesRequested(position, pull, request));
  if (overtaken) return overtaken;

  const opening = request ? openingOf(history, request) : standingCiWait(history);
  const reason = `waits for a verdict at ${at}`;
  const decision =
    opening?.revision === id
      ? decisionOn(position, view.approvers, opening, reason, pull)
      : undefined;
  const decided = decision?.type === 'decided' ? decision : undefined;
  if (decided?.outcome === 'rejected') return verdictStep(position, decided, report, pull);

  const isApproved = request !== undefined && decided !== undefined;
  const closed = closingOf(pull);
  const told = request?.caveats?.split(' ') ?? [];
  const isRunning = jobsThat(ci, 'running').length > 0;
  const isOverdue = isRunning && (told.includes(CI_RUNNING) || isCiOverdue(history, id, ci));
  const caveats = [...caveatsOf(revision), ...(isOverdue ? [CI_RUNNING] : [])];
  const isApprovedEarly = !request && decided !== undefined;
  const asked = { ...revision, id, paths: files, report, caveats, closed, isApprovedEarly };
  if (closed !== undefined && closed !== request?.closed) return requestReview(position, asked);
  if (ci && commit !== undefined && (closed === undefined || isApproved)) {
    const tested = { ci, pull, revision: id, commit };
    const held = heldByCi(position, tested, { request, isApproved, told });
    if (held) return held;
  }
  const isNews = (caveat: string): boolean =>
    !told.includes(caveat) &&
    (isApproved || !isRunning || isOverdue || !caveat.startsWith('ci-')) &&
    // Release 1.1.0 promised to read neither the pull request nor CI.
    (request?.v !== undefined || !caveat.endsWith('unread'));
  if (!request || !decision || caveats.some(isNews)) return requestReview(position, asked);
  if (decision.type !== 'decided') return decision;
  if (!merges) return verdictStep(position, decision, report, pull);
  if (closed !== undefined && commit === undefined) {
    const advice = 'Restore the branch on its pull request, or close this issue to drop it.';
    return remarkOnce(position, 'has no branch any more, so there is nothing to merge', advice);
  }
  const approver = decision.by;
  return { type: 'merge', issue, project, into: 'default', commit: request.commit, approver };
}

export function reportUnderReview(history: readonly Entry[], { gate }: Status): Entry | undefined {
  return history.findLast(({ type, from }) => type === 'outcome' && from === gate?.reviews);
}

export function reportVersion({ comment }: Entry): string {
  return shortHash(comment.body);
}

export function standingRequest(history: readonly Entry[], at: string): Entry | undefined {
  // After a request to let the issue in, a verdict could be meant for that.
  const last = sinceArrival(history).findLast(
    ({ type }) => type === 'request' || type === 'admission',
  );
  const wait = standingCiWait(history);
  const isOutdated = wait !== undefined && wait.revision !== last?.revision;
  return last?.to === at && !isOutdated ? last : undefined;
}

/** The step after which replies count. */
export function openingOf(history: readonly Entry[], request: Entry): Entry {
  const { countsFrom, revision } = request;
  return history.find((entry) => entry.n === countsFrom && entry.revision === revision) ?? request;
}

/** CI holds back a request and a merge. A failure waits for the other jobs, so that one rework fixes all. */
function heldByCi(
  position: Position,
  tested: UnderTest,
  {
    request,
    isApproved,
    told,
  }: { request: Entry | undefined; isApproved: boolean; told: string[] },
): Step | Wait | undefined {
  const isRunning = jobsThat(tested.ci, 'running').length > 0;
  if (request && !isApproved && isRunning) return undefined;
  const mayWait = !request || (isApproved && !told.includes(CI_RUNNING));
  const wait = mayWait ? waitForCi(position, tested, isApproved) : undefined;
  return wait ?? (ownFailures(tested.ci).length > 0 ? sendBackForCi(position, tested) : undefined);
}

/** If one of these comes up after the request, the gate asks again. */
function caveatsOf({ unread, ci }: Revision = {}): string[] {
  const without = (['failed', 'held', 'cancelled'] as const).filter(
    (state) => jobsThat(ci, state).length > 0,
  );
  return [
    ...(unread === undefined ? [] : ['pull-unread']),
    ...(ci?.unread === undefined ? [] : ['ci-unread']),
    ...without.map((state) => `ci-${state}`),
  ];
}

function verdictStep(
  position: Position,
  { by, outcome, feedback }: Decision,
  report: Entry | undefined,
  pull: Pull | undefined,
): Step {
  const { at, status, kind } = position;
  const isApproved = outcome === 'approved';
  return step(position, {
    note: {
      ...{ type: 'verdict', from: at, to: targetOf(status, outcome, kind), outcome },
      report: report && reportVersion(report),
      heard: pull && heardOn(pull),
    },
    signedAt: at,
    body: `${isApproved ? 'Approved' : 'Rejected'} by ${quoted(by)}.${feedback && `\n\n${blockQuote(feedback)}`}`,
    onPull: pull && !isApproved ? { pull, isDraft: true } : undefined,
  });
}
