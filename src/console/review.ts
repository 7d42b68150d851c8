import type { Issue } from '../board/board.js';
import { requestId } from '../history/step.js';
import { headingOf } from '../inspect/log/log.js';
import { openRequest } from '../operator/bound-reply.js';
import { type Range, rangeOf } from '../operator/diff.js';
import type { BoardSession } from '../operator/session.js';
import { evidenceLines, listItems, sizeOf } from '../process/evidence-lines.js';
import { changedFiles } from '../project/review/changes.js';
import { headOf } from '../project/review/gather.js';
import { decisionOn } from '../process/decision.js';
import { demosOf } from '../process/demo.js';
import { fateOf } from '../process/evidence.js';
import { caveatsOf, madeBy, withCaveats } from '../process/hat-reports.js';
import { openingOf, reportUnderReview } from '../process/gate.js';
import { type Entry, historyOf, isReport, reportOf } from '../history/history.js';
import { isFromTrustedPerson } from '../process/people.js';
import type { Process } from '../process/process.js';
import { lastLookedAt } from '../process/request.js';
import { readVerdict } from '../process/verdict.js';
import { UserError } from '../support/errors.js';
import type { Mask } from '../support/mask.js';
import { own } from '../support/own.js';
import { demoView } from './demos.js';
import { diffOf } from './diff.js';
import type { ChangesView, Report, ReviewRequest, ReviewView } from './views.js';

export async function reviewOf(session: BoardSession, issue: Issue): Promise<ReviewView> {
  const open = openRequest(issue);
  // A report is read and answered on its issue's page.
  const request = open?.isReport ? undefined : open;
  const isParent = request !== undefined && lastWaitForChildren(session, issue) !== undefined;
  const children = isParent ? await session.board.children(issue.number) : [];
  return {
    ...headingOf(issue),
    body: issue.body,
    request: request && describeRequest(session, issue, request, children),
  };
}

/** The step with which an epic went on once its children were closed. */
function lastWaitForChildren({ process }: BoardSession, issue: Issue): Entry | undefined {
  return historyOf(issue).findLast(
    ({ type, from }) =>
      type === 'auto' && own(process?.statuses ?? {}, from)?.auto === 'children-closed',
  );
}

function wordsOf({ from = '', comment }: Entry): Report {
  return { from, text: reportOf(comment) };
}

function describeRequest(
  session: BoardSession,
  issue: Issue,
  request: Entry,
  children: Issue[],
): ReviewRequest {
  const { process, config } = session;
  const history = historyOf(issue);
  const isAdmission = request.type === 'admission';
  const status =
    request.type !== 'request' ? undefined : own(process?.statuses ?? {}, issue.status);
  const subject = process && { process, issue, history };
  const decision =
    subject && decisionOn(subject, config.approvers, openingOf(history, request), '');
  // What was said before an epic's children were built is no evidence of their code.
  const built = lastWaitForChildren(session, issue)?.index ?? -1;
  const report =
    (status && reportUnderReview(history, status)) ??
    history.findLast((entry) => isReport(entry) && entry.index > built);
  const later = history.filter((entry) => isReport(entry) && report && entry.index > report.index);
  const ofChildren = children.flatMap((child) => {
    const last = status?.gate?.merges && historyOf(child).findLast(isReport);
    return last ? { ...wordsOf(last), issue: child.number } : [];
  });
  const merged = children.filter((child) => fateOf(child) === 'merged');
  const hasCode = request.type === 'request' && request.proposal.commit !== undefined;
  const made = process && hasCode ? madeBy(process, history).slice(-1) : [];
  const caveats = subject && hasCode ? withCaveats(subject, merged) : [];
  const verdicts = history.filter(({ type }) => type === 'verdict');
  // A rejection at a later gate may have sent the issue back here.
  const verdict =
    verdicts.at(-1)?.outcome === 'rejected'
      ? verdicts.at(-1)
      : verdicts.findLast(({ from }) => from === issue.status);
  const remarks = issue.comments.filter(
    (comment) =>
      isFromTrustedPerson(comment, config.approvers) &&
      !['approved', 'rejected'].includes(readVerdict(comment.body).type),
  );
  const { commit, pullUrl, evidence = [] } = request.proposal ?? {};
  const lines = evidenceLines(evidence);
  return {
    id: requestId(request),
    at: request.comment.createdAt,
    question: isAdmission
      ? request.proposal.commit !== undefined
        ? "This code is a stranger's or a fork's. May the team run it in the sandbox, to review it?"
        : `${issue.author.name} has no write permission. May the team work on this?`
      : request.type === 'ci-request'
        ? "This changes CI's own files, which a push would run with the repo's secrets. May it be pushed?"
        : (status?.description ?? 'May this go on?'),
    effect: isAdmission ? 'lets-in' : status?.gate?.merges ? 'merges' : 'moves-on',
    ...{ commit, pullUrl, ...lines, size: sizeOf(evidence) },
    facts: listItems(lines.facts).join('\n'),
    caveats: caveats.map((each) => ({
      ...wordsOf(each.entry),
      text: caveatsOf(each) ?? '',
      issue: each.child,
    })),
    demos: hasCode ? demosOf(issue, merged).map(demoView) : [],
    report: report && wordsOf(report),
    otherReports: [
      ...[...new Set([...made, ...later])].filter((entry) => entry !== report).map(wordsOf),
      ...ofChildren,
    ],
    remarks: remarks.map(({ author, body }) => ({ by: author.name, text: body })),
    feedback: verdict?.outcome === 'rejected' ? reportOf(verdict.comment) : undefined,
    hasChanges: hasChanges(process, request),
    answer:
      decision?.type === 'decided' ? { by: decision.by, outcome: decision.verdict } : undefined,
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
function hasChanges(process: Process | undefined, { proposal, from }: Entry): boolean {
  const { statuses = {} } = process ?? {};
  const { reviews, merges } = own(statuses, from)?.gate ?? {};
  return (
    proposal?.commit !== undefined || (!merges && Boolean(own(statuses, reviews)?.writes.length))
  );
}

async function differs({ clone }: BoardSession, request: Entry, range: Range): Promise<boolean> {
  const { commit } = request.proposal ?? {};
  if (!range.paths) return commit !== undefined && range.to !== commit;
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
