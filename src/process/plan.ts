import type { Issue } from '../board/board.js';
import { PRIORITIES } from '../board/priority.js';
import { openingOf, standingCiWait, standingRequest } from '../history/requests.js';
import { requestId } from '../history/step.js';
import { own } from '../support/own.js';
import { isAdmitted, seekAdmission } from './admission.js';
import { atReport } from './at-report.js';
import { faultyDependency, waitForBlockers } from './blocked.js';
import { allBlockersOf } from './blockers.js';
import { awaitCodeAdmission } from './branch-review.js';
import { commentsFor } from './briefing.js';
import { conflictAhead, waitsForTurn } from './conflict-queue.js';
import { decisionOn } from './decision.js';
import { awaitsChildren, finish, reopenedChildren, whenChildrenClosed } from './family.js';
import { fileApprovedPlan } from './approved-plan.js';
import { withFindings } from './findings.js';
import { atGate, lastCommitOf } from './gate.js';
import {
  commentsAfter,
  type Entry,
  historyOf,
  lastQuestion,
  recordedStatus,
  wasDone,
} from '../history/history.js';
import { followCiRequest } from './held-ci.js';
import { followPull } from './in-error.js';
import { waitForBudget } from './issue-budget.js';
import { quoted } from './markdown.js';
import { heldUpMerge, unlessQueued } from './merge.js';
import type { Job, Next, Revision, PlannedStep, Wait } from './next.js';
import { isFromTrustedPerson } from './people.js';
import { whileParked, lastWorkingStatus, place } from './placement.js';
import type { Position } from './position.js';
import { CHECK_FAILED, DONE, ERROR, isParked, kindOf, targetOf } from './process.js';
import { holdForRedBase, redBases } from './red-base.js';
import { atDone } from './reopen.js';
import { addressed } from './reply/address.js';
import { revertFirst } from './revert.js';
import { holdForRival, standingRival } from './rival-pull.js';
import type { Route } from './route.js';
import { writesTests } from './test-steps.js';
import { unlessSteered } from './steer.js';
import { nextStepNumber, remarkOnce, type Subject, waitForHuman, waitForTeam } from './step.js';
import { holdForPerson } from './taken.js';
import { urgencyOf } from './urgency.js';
import { coveringParent, pathsFor, projectOf, type View } from './view.js';

/** What is next for every open issue. The jobs come last, by priority and then by dispatch. */
export function plan(view: View): Next[] {
  const order = [...view.process.dispatch, ...Object.keys(view.process.statuses)];
  const rank = (next: Next): number =>
    next.type === 'job'
      ? PRIORITIES.indexOf(next.priority ?? 'normal') * order.length + order.indexOf(next.status)
      : -1;
  return view.snapshot.issues
    .map((issue) => nextFor(view, issue))
    .sort((a, b) => rank(a) - rank(b));
}

export function mayTake(job: Job, member: string, hats: readonly string[]): boolean {
  return hats.includes(job.hat) && !job.barred.includes(member);
}

/** The issues that go no further without a person. Each reason continues `#12 …`. */
export function waitingForHuman(view: View): Pick<Wait, 'issue' | 'reason' | 'awaits'>[] {
  const waits = view.snapshot.issues.flatMap((issue) => {
    const next = nextByBoard(view, issue);
    const wait =
      next.type === 'review'
        ? waitAtGate(view, issue)
        : next.type === 'merge'
          ? heldUpMerge(issue)
          : next;
    return wait?.type === 'wait' && wait.on === 'human' ? wait : [];
  });
  return [...redBases(view), ...waits];
}

/** For telling a person: an issue in `error` or behind a rival is said to wait, without a look at pull requests. */
export function nextByBoard(view: View, issue: Issue): Next {
  const waits = issue.status === ERROR || standingRival(historyOf(issue)) !== undefined;
  return nextFor(view, issue, waits ? {} : undefined);
}

/** Takes the revision to be the one in the request, since only a member can look it up. */
function waitAtGate(view: View, issue: Issue): Wait | undefined {
  const subject = { process: view.process, issue, history: historyOf(issue) };
  const at = String(issue.status);
  const reason = `waits for a verdict at ${at}`;
  const request = standingRequest(subject.history, at);
  const opening = request && openingOf(subject.history, request);
  const decision = opening && decisionOn(subject, view.approvers, opening, reason);
  const held = heldUpMerge(issue, 'is approved, and ');
  if (decision?.type === 'decided') return decision.verdict === 'approved' ? held : undefined;
  if (request?.rule) return held;
  const ciWait = standingCiWait(subject.history);
  // A remark about its commit only names what is pending.
  const last = subject.history.at(-1);
  if (ciWait && (ciWait.n === last?.n || last?.about === ciWait.proposal.commit)) return undefined;
  // It has only just come here. The team asks once it has the proof.
  if (last?.to === at && last.from !== at) return undefined;
  // The approval may be on the pull request, which only a member reads.
  return (request?.heard !== undefined && held) || waitForHuman(issue, reason, 'verdict');
}

/** What is next for one issue. After a `review`, call again with the revision. */
export function nextFor(view: View, issue: Issue, revision?: Revision): Next {
  if (issue.state === 'closed') return waitForTeam(issue, 'is closed');
  const { process } = view;
  const subject = { process, issue, history: historyOf(issue), project: projectOf(view, issue) };
  const next = nextForOpen(view, subject, revision);
  return next.type === 'wait' ? unlessQueued(subject, next) : next;
}

function nextForOpen(view: View, subject: Subject, revision?: Revision): Next {
  const { process, issue } = subject;
  if (!isAdmitted(issue, view.approvers)) return seekAdmission(subject, view.approvers);
  const held =
    holdForPerson(view, subject) ??
    followCiRequest(subject, view.approvers, coveringParent(view, issue)?.number);
  if (held) return held;
  const route = view.routes.get(kindOf(process, issue));
  if (!route) {
    const kinds = [...view.routes.keys()].map((kind) => `\`kind/${kind}\``).join(', ');
    return remarkOnce(subject, 'has no kind that the process knows', `Label it one of ${kinds}.`);
  }

  const unfinished = unfinishedStep(view, subject, route, revision);
  if (unfinished) return unfinished;
  const placed = place(subject, route, view);
  if (placed) return placed;
  const at = issue.status ?? route.first;
  const { gate, report } = own(process.statuses, at) ?? {};
  if (standingRequest(subject.history, at) && !gate && !report) {
    const reason = `waits for a verdict at ${at}, which is no gate any more`;
    return remarkOnce(subject, reason, 'Make it one again in process.yml, or move the issue.');
  }
  if (isParked(process, at)) {
    const parked = whileParked(subject, route, at, view.approvers);
    const isStopped = at === ERROR && parked.type === 'wait';
    return (isStopped ? followPull(view, subject, route, revision) : undefined) ?? parked;
  }
  if (at === DONE) return atDone(subject, route, view.approvers);
  return obstacle(view, subject) ?? advance(view, subject, route, at, revision);
}

/**
 * A board sets the status before it writes the comment. If the status shown is where the scanner's
 * own next step leads, that step was cut short (or a person was quicker), and is taken again.
 */
function unfinishedStep(
  view: View,
  subject: Subject,
  route: Route,
  revision?: Revision,
): Next | undefined {
  const shown = subject.issue.status;
  const at = recordedStatus(subject.history);
  if (at === undefined || at === shown) return undefined;
  const ways = route.edges.filter(({ from, to }) => from === at && to === shown);
  if (ways.length === 0 || at !== lastWorkingStatus(subject, route)) return undefined;
  const next = obstacle(view, subject) ?? advance(view, subject, route, at, revision);
  if (next.type === 'step') return next.step.to === shown ? next : undefined;
  // A person who moves an issue back does not want it merged.
  const isOnward = ways.some(({ outcome }) => outcome === 'approved' || outcome === 'merged');
  return next.type === 'review' || (next.type === 'merge' && isOnward) ? next : undefined;
}

/** What keeps an issue from going on, wherever on its route it is. */
function obstacle(view: View, subject: Subject): PlannedStep | Wait | undefined {
  const { issue, project } = subject;
  if (project === undefined ? view.projects.length > 1 : !view.projects.includes(project)) {
    const labels = view.projects.map((name) => `\`project/${name}\``).join(', ');
    const reason = project ? `names the unknown project ${quoted(project)}` : 'names no project';
    const add = "Add it with 'botminter add-project'";
    const advice = !labels
      ? `${add}.`
      : project
        ? `${add}, or label the issue one of ${labels}.`
        : `Label it one of ${labels}.`;
    return remarkOnce(subject, reason, advice);
  }
  const hasNoCode = project === undefined || view.withoutCode?.includes(project);
  // A rejection leaves the code on its branch.
  const unrejected = (): Entry[] =>
    subject.history.filter(({ decision }) => decision?.verdict !== 'rejected');
  if (hasNoCode && lastCommitOf(unrejected()) !== undefined) {
    const whose =
      project === undefined ? 'the team has no project' : `${quoted(project)} has no \`url\``;
    return remarkOnce(
      subject,
      `has code, but ${whose} any more`,
      'Put it back in botminter.yml, or close this issue to drop it.',
    );
  }
  const isPart =
    issue.note !== undefined && issue.note.standsAlone !== true && !wasDone(subject.history);
  if (isPart && issue.parent !== undefined && !view.open.has(issue.parent)) {
    const advice = 'Close it too, or remove its parent to have it accepted on its own.';
    return remarkOnce(subject, `belongs to #${issue.parent}, which is closed`, advice);
  }
  const fault = faultyDependency(view, subject);
  if (fault) return fault;
  const parent = coveringParent(view, issue);
  if (parent && !awaitsChildren(view, parent)) {
    return waitForTeam(issue, `waits for #${parent.number}, which is not in progress`);
  }
  if (parent && own(view.process.statuses, issue.status)?.gate?.merges) {
    const reason = `builds on #${parent.number}, so it can only be accepted with that`;
    return remarkOnce(subject, reason, 'Move it back to the status that it came from.');
  }
  return undefined;
}

function advance(
  view: View,
  subject: Subject,
  route: Route,
  at: string,
  revision?: Revision,
): Next {
  const status = own(view.process.statuses, at);
  if (!status) throw new Error(`${at} is on a route but not in the process`);
  const position = { ...subject, view, kind: route.kind, at, status };
  const gap = Object.keys(status.outcomes).find((name) => !targetOf(status, name, route.kind));
  if (gap !== undefined && !status.hat) {
    const reason = `is at ${at}, where '${gap}' leads nowhere for kind ${route.kind}`;
    return remarkOnce(subject, reason, 'Fix process.yml.');
  }
  return unlessSteered(position, nextAtStatus(position, revision), revision?.pull);
}

function nextAtStatus(position: Position, revision?: Revision): Next {
  const { view, issue, status } = position;
  // A blocked issue takes the steps that cost nothing, but no hat works on it and it is not merged.
  const blocked = waitForBlockers(view, issue);
  if (status.hat) {
    const job = jobAt(position, status.hat);
    const held = openQuestion(position) ?? fileApprovedPlan(position, job) ?? blocked;
    return (
      held ??
      awaitCodeAdmission(position) ??
      revertFirst(position) ??
      holdForRival(position, revision) ??
      waitForBudget(view, issue) ??
      holdForCode(position) ??
      job
    );
  }
  if (status.report) return withFindings(position, atReport(position));
  if (status.gate) {
    const held = status.gate.merges ? blocked : undefined;
    return reopenedChildren(position) ?? held ?? atGate(position, revision);
  }
  return status.auto === 'children-closed'
    ? whenChildrenClosed(position)
    : (blocked ?? finish(position));
}

/** A hat is not paid for code that cannot pass, or that the next merge would undo. */
function holdForCode(position: Position): PlannedStep | Wait | undefined {
  const { view, issue, status } = position;
  if (status.code !== 'write' && !status.checks) return undefined;
  const ahead = conflictAhead(view, issue);
  return ahead ? waitForTeam(issue, waitsForTurn(ahead)) : holdForRedBase(view, position);
}

function openQuestion({ view, issue, history, at }: Position): Wait | undefined {
  const question = lastQuestion(history);
  if (!question) return undefined;
  const id = requestId(question);
  const isAnswered = commentsAfter(issue, question).some(
    (comment) =>
      isFromTrustedPerson(comment, view.approvers) &&
      (comment.binding?.request ?? id) === id &&
      addressed(comment, issue, view.approvers).toTeam !== '',
  );
  return isAnswered
    ? undefined
    : waitForHuman(issue, `waits for an answer to a question at ${at}`, 'answer');
}

function jobAt({ view, issue, history, project, kind, at, status }: Position, hat: string): Job {
  const outcomes: Job['outcomes'] = {};
  for (const outcome of Object.keys(status.outcomes)) {
    const to = targetOf(status, outcome, kind);
    if (to !== undefined && outcome !== CHECK_FAILED) outcomes[outcome] = to;
  }
  // A review is a status that can reject, and the work is that of the status it rejects to.
  const reviewed = view.process.self_review ? undefined : outcomes.rejected;
  const authors = history.filter(({ from }) => reviewed !== undefined && from === reviewed);
  const parent = coveringParent(view, issue);
  return {
    type: 'job',
    id: `${issue.number}-${nextStepNumber(history)}`,
    issue,
    kind,
    status: at,
    hat,
    role: status.role ?? hat,
    project,
    parent: parent?.number,
    ...commentsFor(view, issue, at),
    priority: urgencyOf(view, issue),
    blockers: allBlockersOf(view, issue).merged,
    outcomes,
    childKinds: status.children,
    code: status.code,
    checks: status.checks,
    ...(writesTests(view.process, at) && { writesTests: true }),
    writes: pathsFor(status.writes, issue.number, project),
    barred: [...new Set(authors.flatMap(({ member }) => member ?? []))],
  };
}
