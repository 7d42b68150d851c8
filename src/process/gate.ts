import { contentHash } from '../board/content-hash.js';
import { beforeReopening, type Entry, lastOf, sinceArrival } from '../history/history.js';
import { covers, type Proposal } from '../history/proposal.js';
import { openingOf, standingCiWait, standingRequest } from '../history/requests.js';
import { isMadeByCode } from '../history/reverts.js';
import { shortHash } from '../support/hash.js';
import { own } from '../support/own.js';
import {
  blockingFailures,
  caveatsOfJobs,
  CI_RUNNING,
  isCiOverdue,
  jobsThat,
  sendBackForCi,
  type UnderTest,
  waitForCi,
} from './ci.js';
import { type Decided, decisionOn, recordOf } from './decision.js';
import type { Pull } from './facts.js';
import { blockQuote, quoted } from './markdown.js';
import type { GateCheck, Merge, PlannedStep, Review, Revision, Wait } from './next.js';
import type { Position } from './position.js';
import { type Status, targetOf } from './process.js';
import {
  changesRequested,
  closingOf,
  type FoundMerge,
  mergedByHand,
  mergeOfPull,
} from './pull-request.js';
import { heardOn } from './pull-replies.js';
import { targetOfRejection } from './quick-rework.js';
import { askForVerdict } from './request.js';
import { decisionByRule, ruleHolds } from './rules.js';
import { remarkOnce, step } from './step.js';
import { pathsFor } from './view.js';

type AtGate = PlannedStep | Merge | GateCheck | Wait;

/** What is next at a gate. One that reviews code or documents first says what it needs to know. */
export function atGate(position: Position, revision?: Revision): AtGate | Review {
  const { view, issue, at, status, history, project } = position;
  const reviewed = own(view.process.statuses, status.gate?.reviews);
  const files = pathsFor(reviewed?.writes ?? [], issue.number, project);
  const merges = status.gate?.merges === true;
  const code = merges || reviewed?.code === 'write';
  if (revision || (!code && files.length === 0)) return decide(position, revision ?? {}, files);
  const asked = sinceArrival(history).findLast(({ proposal }) => proposal?.commit)?.proposal;
  const lastCommit = lastCommitOf(history);
  return { type: 'review', issue, project, at, code, merges, files, asked, lastCommit };
}

function decide(position: Position, revision: Revision, paths: string[]): AtGate {
  const { view, issue, at, status, history, project } = position;
  const { pull, ci, code: commit } = revision;
  const merges = status.gate?.merges === true;
  const report = reportUnderReview(history, status);
  const proposal = proposalOf(position, revision, report);
  const stillHolds = (entry: Entry | undefined): boolean =>
    covers(entry?.proposal, proposal) && !mayAddUnseen(entry?.proposal, revision);
  const last = standingRequest(history, at);
  const request = stillHolds(last) ? last : undefined;
  const opening = request ? openingOf(history, request) : standingCiWait(history);
  const reason = `waits for a verdict at ${at}`;
  const replies =
    opening && stillHolds(opening)
      ? decisionOn(position, view.approvers, opening, reason, pull)
      : undefined;
  const byRule = request && decisionByRule(request);
  const isRuleInForce = request && ruleHolds(view.rules, { ...position, pull }, request);
  // A request that a rule no longer approves has asked nobody, so the gate asks again.
  const decision =
    byRule && replies?.type !== 'decided' ? (isRuleInForce ? byRule : undefined) : replies;
  const decided = decision?.type === 'decided' ? decision : undefined;
  const approval =
    request && decided?.verdict === 'approved' ? recordOf(decided, request) : undefined;

  const found = mergeOfPull(pull) ?? (approval ? undefined : mergeWithoutPull(revision));
  // A member may have been stopped after its merge, and the rule changed since.
  const approvalOfMerge = approval ?? (request && byRule && recordOf(byRule, request));
  const overtaken =
    mergedByHand(position, found, found?.commit === commit ? approvalOfMerge : undefined) ??
    (pull && changesRequested(position, pull, request));
  if (overtaken) return overtaken;
  if (opening && decided?.verdict === 'rejected') {
    return verdictStep(position, decided, request ?? opening, pull);
  }

  const isApproved = approval !== undefined;
  const closed = closingOf(pull);
  const warnedOf = request?.caveats ?? [];
  const isRunning = jobsThat(ci, 'running').length > 0;
  const isOverdue =
    isRunning && (warnedOf.includes(CI_RUNNING) || isCiOverdue(history, proposal, ci));
  const caveats = [...caveatsToWarnOf(revision), ...(isOverdue ? [CI_RUNNING] : [])];
  // An approval goes over the unfinished jobs that its request names, and no others.
  const unfinished = isOverdue ? caveatsOfJobs(ci?.jobs ?? [], ['running']) : [];
  const isApprovedEarly = !request && decided !== undefined;
  const hadCode = closed !== undefined || lastCommitOf(history) !== undefined;
  const isGone = merges && commit === undefined && hadCode;
  const ask = (): AtGate =>
    checkFirst(position, revision) ??
    askForVerdict(position, {
      ...revision,
      proposal,
      paths,
      report,
      caveats: [...caveats, ...unfinished],
      closed,
      isGone,
      isApprovedEarly,
    });
  if (closed !== undefined && closed !== request?.closed) return ask();
  if (ci && commit !== undefined && (closed === undefined || isApproved)) {
    const held = heldByCi(position, { ci, pull, proposal, commit }, request, isApproved);
    if (held) return held;
  }
  const isNews = (caveat: string): boolean =>
    !warnedOf.includes(caveat) &&
    (isApproved || !isRunning || isOverdue || !caveat.startsWith('ci-'));
  if (!request || !decision || caveats.some(isNews)) return ask();
  if (isApproved && unfinished.some(isNews)) return ask();
  if (decision.type !== 'decided') return decision;
  if (!merges) return verdictStep(position, decision, request, pull);
  if (isGone) {
    const advice = `Restore the branch${pull ? ' on its pull request' : ''}, reject this to have it made anew, or close this issue to drop it.`;
    return remarkOnce(position, 'has no branch any more, so there is nothing to merge', advice);
  }
  const shown = request.proposal.target ?? proposal.target;
  return { type: 'merge', issue, project, into: 'default', commit, shown, approval };
}

function proposalOf(
  { issue, project, status }: Position,
  { code: commit, files, target, head, pull }: Revision,
  report: Entry | undefined,
): Proposal {
  const text = contentHash(issue);
  const said = report?.lessons ? [report.comment.body, report.lessons] : report?.comment.body;
  const revision = shortHash(JSON.stringify([text, project, said, commit, files]));
  const merges = status.gate?.merges === true;
  return {
    ...{ revision, text, commit, head, pullUrl: pull?.url },
    target: target && { ...target, project: project ?? '', merges },
  };
}

/** A proposal that does not say what it adds is taken to add only what the issue's hats made. */
function mayAddUnseen(shown: Proposal | undefined, { target, facts }: Revision): boolean {
  return !shown?.target && target !== undefined && Boolean(facts?.code?.foreign.length);
}

function mergeWithoutPull({ code, merged }: Revision): FoundMerge | undefined {
  if (code === undefined || !merged) return undefined;
  return { commit: code, merged: merged.commit, words: 'Somebody has merged its branch by hand.' };
}

/** What no hat has made is checked before anybody is asked about it. So is a pass that a kill has lost. */
function checkFirst(
  { process, issue, project, history }: Position,
  { facts }: Revision,
): GateCheck | undefined {
  const { commit, foreign = [], checks = [], result } = facts?.code ?? {};
  if (project === undefined || commit === undefined || result !== undefined) return undefined;
  const asked = lastOf(sinceArrival(history), 'request')?.proposal.commit ?? commit;
  const wasChecked = history.some(
    ({ type, from, runs }) =>
      type === 'outcome' &&
      own(process.statuses, from)?.checks &&
      runs?.[0]?.commits?.after === commit,
  );
  const isDue = foreign.length > 0 || asked !== commit || isMadeByCode(history) || wasChecked;
  return isDue && checks.length > 0 ? { type: 'gate-check', issue, project, commit } : undefined;
}

/** The newest commit that a hat has delivered or a gate has named, unless it was merged or rejected. */
export function lastCommitOf(history: readonly Entry[]): string | undefined {
  const round = history.slice(beforeReopening(history).length);
  for (const { type, proposal, runs, merged, decision } of round.toReversed()) {
    if (merged !== undefined || (decision?.verdict === 'rejected' && type === 'verdict')) break;
    const { before, after } = (type === 'outcome' && runs?.[0]?.commits) || {};
    const commit = proposal?.commit ?? (after === before ? undefined : after);
    if (commit !== undefined) return commit;
  }
  return undefined;
}

export function reportUnderReview(
  history: readonly Entry[],
  { gate, report }: Status,
): Entry | undefined {
  const author = gate?.reviews ?? report?.of;
  return history.findLast(({ type, from }) => type === 'outcome' && from === author);
}

export function reportVersion({ comment }: Entry): string {
  return shortHash(comment.body);
}

/** CI holds back a request and a merge. A failure waits for the other jobs, so that one rework fixes all. */
function heldByCi(
  position: Position,
  tested: UnderTest,
  request: Entry | undefined,
  isApproved: boolean,
): PlannedStep | Wait | undefined {
  const isRunning = jobsThat(tested.ci, 'running').length > 0;
  if (request && !isApproved && isRunning) return undefined;
  const mayWait = !request || (isApproved && !request.caveats?.includes(CI_RUNNING));
  const wait = mayWait ? waitForCi(position, tested, isApproved) : undefined;
  return (
    wait ?? (blockingFailures(tested.ci).length > 0 ? sendBackForCi(position, tested) : undefined)
  );
}

/** If one of these comes up after the request, the gate asks again. */
function caveatsToWarnOf({ unread, ci }: Revision): string[] {
  return [
    ...(unread === undefined ? [] : ['pull-unread']),
    ...(ci?.unread === undefined ? [] : ['ci-unread']),
    ...caveatsOfJobs(ci?.jobs ?? []),
  ];
}

function verdictStep(
  position: Position,
  decided: Decided,
  request: Entry,
  pull: Pull | undefined,
): PlannedStep {
  const { at, status, kind, history } = position;
  const { by, verdict: outcome, feedback } = decided;
  const isApproved = outcome === 'approved';
  const report = reportUnderReview(history, status);
  const to = isApproved
    ? targetOf(status, outcome, kind)
    : targetOfRejection(position, pull, feedback);
  return step(position, {
    note: {
      ...{ type: 'verdict', from: at, to, outcome },
      decision: recordOf(decided, request),
      report: report && reportVersion(report),
      heard: pull && heardOn(pull),
    },
    signedAt: at,
    body: `${isApproved ? 'Approved' : 'Rejected'} by ${quoted(by)}.${feedback ? `\n\n${blockQuote(feedback)}` : ''}`,
    onPull: pull && !isApproved ? { pull, isDraft: true } : undefined,
  });
}
