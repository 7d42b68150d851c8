import { own } from '../support/own.js';
import { commentsAfter, recordedStatus, sinceArrival } from '../history/history.js';
import type { Step, Wait } from './next.js';
import { isFromTrustedPerson } from './people.js';
import { ERROR, isResting, labelledKind } from './process.js';
import type { Route } from './route.js';
import { quoted, step, type Subject, waitForHuman, waitForTeam } from './step.js';
import { givesOrder } from './verdict.js';

export const RETRY = ['retry', 'try again'];

/**
 * Reconciles the status on the board with the one that the team last recorded. A person's move
 * stands, unless it skips a gate or leaves the route. Undefined if no step is needed.
 */
export function place(subject: Subject, route: Route): Step | undefined {
  const { process, issue, history } = subject;
  const shown = issue.status;
  const recorded = recordedStatus(history) ?? (issue.note ? route.first : undefined);
  const working = lastWorkingStatus(subject, route);
  const back = recorded !== undefined && isResting(process, recorded) ? recorded : working;
  const put = (to: string, body: string): Step =>
    step(subject, { note: { type: 'placed', from: shown, to }, body });

  if (shown === undefined) {
    if (recorded === ERROR) return resume(subject, route, ERROR);
    if (back) return put(back, 'This issue lost its status, so it goes back to where it was.');
    return put(route.first, takenUpMessage(subject, route));
  }
  if (shown === back) return undefined;
  const gates = isResting(process, shown) ? [] : route.gatesBefore.get(shown);
  if (!gates) {
    return put(back ?? route.first, `${quoted(shown)} is not on the route of kind ${route.kind}.`);
  }
  if (recorded === undefined && own(process.statuses, shown)?.gate) return undefined;

  // The team never skips a gate, so exactly those before its last working status are passed.
  const passed = route.gatesBefore.get(working ?? route.first) ?? [];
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
export function atRest(
  subject: Subject,
  route: Route,
  at: string,
  approvers: readonly string[],
): Step | Wait {
  const { issue, history } = subject;
  const words = at === ERROR ? RETRY : ['start', 'activate'];
  const isOrdered = commentsAfter(issue, sinceArrival(history)[0]).some(
    (comment) => isFromTrustedPerson(comment, approvers) && givesOrder(comment.body, words),
  );
  if (isOrdered) return resume(subject, route, at);
  if (at === ERROR) return waitForHuman(issue, 'is in error, and waits for the reply Retry');
  const isOwnDoing = sinceArrival(history)[0]?.type === 'outcome';
  const wait = isOwnDoing ? waitForHuman : waitForTeam;
  return wait(issue, `is parked at ${at}, and waits for the reply Start`);
}

export function resume(subject: Subject, route: Route, from: string, heard?: string): Step {
  const to = lastWorkingStatus(subject, route) ?? route.first;
  return step(subject, {
    note: { type: 'resumed', from, to, heard },
    body: 'Going on, with failures and rework counted from zero.',
  });
}

/**
 * The last status that the team recorded and that is no resting place. A new kind has a new route,
 * on which the old status holds only if no gate lies before it.
 */
export function lastWorkingStatus({ process, history }: Subject, route: Route): string | undefined {
  for (const { type, kind, from, to, resume } of history.toReversed()) {
    const status = [resume, to, type === 'outcome' ? from : undefined].find(
      (name) => name !== undefined && !isResting(process, name),
    );
    if (status === undefined) continue;
    const gates = route.gatesBefore.get(status);
    return gates && (kind === route.kind || gates.length === 0) ? status : undefined;
  }
  return undefined;
}

function takenUpMessage({ process, issue }: Subject, { kind }: Route): string {
  if (labelledKind(process, issue) !== undefined) return `Taken up as kind ${kind}.`;
  const others = Object.keys(process.kinds).filter((other) => other !== kind);
  const labels = others.map((other) => `\`kind/${other}\``).join(', ');
  return `This issue has no kind label, so it is taken up as kind ${kind}.${labels && ` To change that, add one of ${labels}.`}`;
}
