import type { Issue } from '../board/board.js';
import { headingOf } from '../inspect/log/log.js';
import { openRequest, requestId } from '../member/board/bound-reply.js';
import { type Range, rangeOf } from '../member/board/diff.js';
import type { BoardSession } from '../member/board/session.js';
import { changedFiles } from '../member/review/changes.js';
import { headOf } from '../member/review/gather.js';
import { decisionOn } from '../process/decision.js';
import { openingOf, reportUnderReview } from '../process/gate.js';
import { type Entry, historyOf, reportOf } from '../process/history.js';
import type { Process } from '../process/process.js';
import { lastLookedAt } from '../process/request.js';
import { UserError } from '../support/errors.js';
import type { Mask } from '../support/mask.js';
import { own } from '../support/own.js';
import { diffOf } from './diff.js';
import { readEvidence } from './evidence.js';
import type { ChangesView, ReviewRequest, ReviewView } from './views.js';

export function reviewOf(session: BoardSession, issue: Issue): ReviewView {
  const request = openRequest(issue);
  return {
    ...headingOf(issue),
    body: issue.body,
    request: request && describeRequest(session, issue, request),
  };
}

function describeRequest(
  { process, config }: BoardSession,
  issue: Issue,
  request: Entry,
): ReviewRequest {
  const history = historyOf(issue);
  const isAdmission = request.type === 'admission';
  const status = isAdmission ? undefined : own(process?.statuses ?? {}, issue.status);
  const subject = process && { process, issue, history };
  const decision =
    subject && decisionOn(subject, config.approvers, openingOf(history, request), '');
  const report =
    (status && reportUnderReview(history, status)) ??
    history.findLast(({ type, member }) => type === 'outcome' && member !== undefined);
  const verdict = history.findLast(({ type, from }) => type === 'verdict' && from === issue.status);
  return {
    id: requestId(request),
    at: request.comment.createdAt,
    question: isAdmission
      ? `${issue.author.name} has no write permission. May the team work on this?`
      : (status?.description ?? 'May this go on?'),
    effect: isAdmission ? 'lets-in' : status?.gate?.merges ? 'merges' : 'moves-on',
    commit: request.commit,
    ...readEvidence(request.comment.body),
    report: report && { from: report.from ?? '', text: reportOf(report.comment) },
    feedback: verdict?.outcome === 'rejected' ? reportOf(verdict.comment) : undefined,
    hasChanges: hasChanges(process, request),
    answer:
      decision?.type === 'decided' ? { by: decision.by, outcome: decision.outcome } : undefined,
  };
}

/** The documents or the code of an issue, whole and since the reader's last look. */
export async function changesOf(
  session: BoardSession,
  issue: Issue,
  mask: Mask,
): Promise<ChangesView> {
  const request = openRequest(issue);
  const range = await rangeOf(session, issue, { sinceReview: false });
  const documents: ChangesView['documents'] = [];
  for (const path of range.paths ?? []) {
    const text = await session.clone.objects.readText(range.to, path);
    if (text === undefined) continue;
    const shown = mask.strict(text);
    documents.push({ path, text: shown, isMasked: shown !== text });
  }
  const past = historyOf(issue).filter(({ index }) => index < (request?.index ?? 0));
  const hasLooked = lastLookedAt(past, issue.status ?? '') !== undefined;
  return {
    request: request && requestId(request),
    isOutdated: request !== undefined && (await differs(session, request, range)),
    documents,
    all: await diffOf(range, mask),
    since: hasLooked ? await sinceLastLook(session, issue, mask) : undefined,
  };
}

/** Whether the work is no longer what the open request names. */
export async function isOutdated(session: BoardSession, issue: Issue): Promise<boolean> {
  const request = openRequest(issue);
  if (!request || !hasChanges(session.process, request)) return false;
  return differs(session, request, await rangeOf(session, issue, { sinceReview: false }));
}

/** A plan is neither code nor a document, but a hat's report. */
function hasChanges(process: Process | undefined, { commit, from }: Entry): boolean {
  const { statuses = {} } = process ?? {};
  const { reviews, merges } = own(statuses, from)?.gate ?? {};
  return commit !== undefined || (!merges && Boolean(own(statuses, reviews)?.writes.length));
}

async function differs({ clone }: BoardSession, request: Entry, range: Range): Promise<boolean> {
  if (!range.paths) return request.commit !== undefined && range.to !== request.commit;
  const asked = await headOf(clone, request);
  if (asked === undefined) return false;
  return (await changedFiles(range.git, asked, range.to, range.paths)).length > 0;
}

async function sinceLastLook(
  session: BoardSession,
  issue: Issue,
  mask: Mask,
): Promise<ChangesView['since']> {
  try {
    return await diffOf(await rangeOf(session, issue, { sinceReview: true }), mask);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return error.message.replace(' Leave out --since-review.', '');
  }
}
