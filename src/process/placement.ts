import type { Heard } from '../history/step.js';
import { own } from '../support/own.js';
import { commentsAfter, recordedStatus, SENT_BACK, sinceArrival } from '../history/history.js';
import { quoted } from './markdown.js';
import { unreadMentions } from './mentioned.js';
import type { PlannedStep, Wait } from './next.js';
import { isFromTrustedPerson } from './people.js';
import { ERROR, isParked, labelledKind } from './process.js';
import { addressed } from './reply/address.js';
import { HAND_BACK, isOrder, RETRY, START } from './reply/orders.js';
import type { Route } from './route.js';
import { remarkOnce, step, type Subject, waitForHuman, waitForTeam } from './step.js';
import { givesOrder } from './verdict.js';
import type { View } from './view.js';

/**
 * Reconciles the status on the board with the one that the team last recorded. A person's move
 * stands, unless it skips a gate or leaves the route. Undefined if no step is needed.
 */
export function place(subject: Subject, route: Route, view?: View): PlannedStep | Wait | undefined {
  const { process, issue, history } = subject;
  const shown = issue.status;
  const recorded = recordedStatus(history) ?? (issue.note ? route.first : undefined);
  const working = lastWorkingStatus(subject, route);
  const lost = lostStatus(subject, route);
  const back = recorded !== undefined && isParked(process, recorded) ? recorded : (working ?? lost);
  const put = (to: string, body: string): PlannedStep =>
    step(subject, { note: { type: 'placed', from: shown, to }, body });

  if (shown === undefined) {
    if (recorded === ERROR) return resume(subject, route, ERROR);
    if (back) return put(back, 'This issue lost its status, so it goes back to where it was.');
    const words = [takenUpMessage(subject, route), view && unreadMentions(view, issue)];
    return put(route.first, words.filter(Boolean).join(' '));
  }
  if (shown === lost && shown === recorded) {
    const reason = `is at ${quoted(shown)}, which process.yml no longer has on the route of kind ${route.kind}`;
    return remarkOnce(
      subject,
      reason,
      `Its work is kept. Put that status back, or move the issue with \`botminter board move ${issue.number} STATUS\`.`,
    );
  }
  if (shown === back) return undefined;
  const gates = isParked(process, shown) ? [] : route.gatesBefore.get(shown);
  if (!gates) {
    return put(back ?? route.first, `${quoted(shown)} is not on the route of kind ${route.kind}.`);
  }
  if (recorded === undefined && own(process.statuses, shown)?.gate) return undefined;

  const passed = passedGates(subject, route);
  const skipped = gates.find((gate) => !passed.includes(gate));
  if (skipped !== undefined) {
    return put(
      back ?? (recorded === undefined ? skipped : route.first),
      `${shown} lies beyond the gate ${skipped}, which this issue has not passed, so it is put back.`,
    );
  }
  if (recorded === undefined || recorded === shown) return undefined;
  const note = { type: 'moved' as const, from: recorded, to: shown };
  return step(subject, { note, body: 'A person moved this issue.' });
}

/** At `error` or a parked status, where one word from a person sends the issue on. */
export function whileParked(
  subject: Subject,
  route: Route,
  at: string,
  approvers: readonly string[],
): PlannedStep | Wait {
  const { issue, history } = subject;
  const words = at === ERROR ? RETRY : START;
  // Whoever hands an issue back has dealt with its error.
  const orders = (body: string): boolean =>
    givesOrder(body, words) || (at === ERROR && isOrder(body, HAND_BACK));
  const isOrdered = commentsAfter(issue, sinceArrival(history)[0]).some(
    (comment) =>
      isFromTrustedPerson(comment, approvers) &&
      orders(addressed(comment, issue, approvers).toTeam),
  );
  if (isOrdered) return resume(subject, route, at);
  if (at === ERROR)
    return waitForHuman(issue, 'is in error, and waits for the reply Retry', 'Retry');
  const isOwnDoing = sinceArrival(history)[0]?.type === 'outcome';
  const reason = `is parked at ${at}, and waits for the reply Start`;
  return isOwnDoing ? waitForHuman(issue, reason, 'Start') : waitForTeam(issue, reason);
}

export function resume(subject: Subject, route: Route, from: string, heard?: Heard): PlannedStep {
  const to = lastWorkingStatus(subject, route) ?? lostStatus(subject, route) ?? route.first;
  return step(subject, {
    note: { type: 'resumed', from, to, heard },
    body: 'Going on, with failures and rework counted from zero.',
  });
}

/**
 * The last status that the team recorded and that is not parked. A new kind has a new route,
 * on which the old status holds only if no gate lies before it.
 */
export function lastWorkingStatus(subject: Subject, route: Route): string | undefined {
  const last = lastAtWork(subject);
  const gates = last && route.gatesBefore.get(last.status);
  return gates && (last.kind === route.kind || gates.length === 0) ? last.status : undefined;
}

/** The team never skips a gate, so exactly those before its last working status are passed. */
export function passedGates(subject: Subject, route: Route): string[] {
  const { gatesBefore, first } = route;
  if (lostStatus(subject, route) === undefined) {
    return gatesBefore.get(lastWorkingStatus(subject, route) ?? first) ?? [];
  }
  // That status is gone, so go by the last one that the issue left on its way forward.
  for (const { from = '', to, resume, outcome, decision } of subject.history.toReversed()) {
    if (from === (resume ?? to) || to === undefined || isParked(subject.process, from)) continue;
    if (outcome === undefined || SENT_BACK.has(outcome)) break;
    const gates = gatesBefore.get(from);
    if (gates) return decision ? [...gates, from] : gates;
  }
  return [];
}

/** The issue's last working status, if a change of the process has taken that off its route. */
function lostStatus(subject: Subject, route: Route): string | undefined {
  const last = lastAtWork(subject);
  return last?.kind === route.kind && !route.gatesBefore.has(last.status) ? last.status : undefined;
}

function lastAtWork({
  process,
  history,
}: Subject): { status: string; kind: string | undefined } | undefined {
  for (const { type, kind, from, to, resume } of history.toReversed()) {
    const status = [resume, to, type === 'outcome' ? from : undefined].find(
      (name) => name !== undefined && !isParked(process, name),
    );
    if (status !== undefined) return { status, kind };
  }
  return undefined;
}

function takenUpMessage({ process, issue }: Subject, { kind }: Route): string {
  if (labelledKind(process, issue) !== undefined) return `Taken up as kind ${kind}.`;
  const others = Object.keys(process.kinds).filter((other) => other !== kind);
  const labels = others.map((other) => `\`kind/${other}\``).join(', ');
  return `This issue has no kind label, so it is taken up as kind ${kind}.${labels && ` To change that, add one of ${labels}.`}`;
}
