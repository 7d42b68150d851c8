import { commentsAfter, type Entry, recordedStatus, sinceArrival } from './history.js';
import type { Step, Wait } from './next.js';
import { isFromTrustedPerson } from './people.js';
import { ERROR, isResting } from './process.js';
import type { Route } from './route.js';
import { quoted, step, type Subject, waitForHuman, waitForTeam } from './step.js';
import { givesOrder } from './verdict.js';

/**
 * Squares where the board shows an issue with where the team left it. A person's move stands,
 * unless it goes round a gate or off the route. Undefined if there is nothing to square.
 */
export function place(subject: Subject, route: Route): Step | undefined {
  const { process, issue, history } = subject;
  const shown = issue.status;
  const recorded = recordedStatus(history);
  const fits = (status: string | undefined): status is string =>
    status !== undefined && (route.gatesBefore.has(status) || isResting(process, status));
  const put = (to: string, body: string, from = shown): Step =>
    step(subject, { note: { type: 'placed', from, to }, body });
  const back = fits(recorded) ? recorded : undefined;

  if (shown === undefined) {
    if (recorded === ERROR) return resume(subject, route, ERROR);
    if (back) return put(back, 'This issue lost its status, so it goes back to where it was.');
    return put(route.first, welcome(subject, route));
  }
  if (!fits(shown)) {
    const cause = `${quoted(shown)} is not on the route of kind ${route.kind}`;
    return put(back ?? route.first, `${cause}, so this goes ${back ? 'back' : 'to its start'}.`);
  }
  if (shown === recorded) return undefined;

  const isFirstSeenAtGate = recorded === undefined && process.statuses[shown]?.gate;
  const passed = gatesPassed(subject, route);
  const [skipped] = route.gatesBefore.get(shown)?.filter((gate) => !passed.includes(gate)) ?? [];
  if (skipped !== undefined && !isFirstSeenAtGate) {
    return put(
      back ?? skipped,
      `${shown} lies beyond the gate ${skipped}, which this issue has not passed, so it is put back.`,
    );
  }
  if (recorded === undefined) return undefined;
  return step(subject, {
    note: { type: 'moved', from: recorded, to: shown },
    body: 'A person moved this issue.',
  });
}

/** At `error` or a parked status, where one word from a person sends the issue on. */
export function atRest(
  subject: Subject,
  route: Route,
  at: string,
  approvers: readonly string[],
): Step | Wait {
  const { issue, history } = subject;
  const words = at === ERROR ? ['retry', 'try again'] : ['start', 'activate'];
  const isOrdered = commentsAfter(issue, sinceArrival(history)[0]).some(
    (comment) => isFromTrustedPerson(comment, approvers) && givesOrder(comment.body, ...words),
  );
  if (isOrdered) return resume(subject, route, at);
  if (at === ERROR) return waitForHuman(issue, 'is in error, and waits for the reply Retry');
  const isOwnDoing = sinceArrival(history)[0]?.type === 'outcome';
  const wait = isOwnDoing ? waitForHuman : waitForTeam;
  return wait(issue, `is parked at ${at}, and waits for the reply Start`);
}

function resume(subject: Subject, route: Route, from: string): Step {
  const last = lastWorkingStatus(subject);
  const to = last !== undefined && route.gatesBefore.has(last) ? last : route.first;
  return step(subject, {
    note: { type: 'resumed', from, to },
    body: 'Going on, with failures and rework counted from zero.',
  });
}

/**
 * Only a step of the team records a status, and none goes round a gate. So the gates that an issue
 * has passed are those before the last status recorded: going back undoes an approval.
 */
function gatesPassed(subject: Subject, route: Route): string[] {
  const last = lastWorkingStatus(subject);
  return (last !== undefined && route.gatesBefore.get(last)) || [];
}

function lastWorkingStatus({ process, history }: Subject): string | undefined {
  const candidates = ({ resume, to, from, type }: Entry): (string | undefined)[] =>
    // Where the scanner took an issue from is where it must not be.
    type === 'placed' ? [to] : [from, to, resume];
  return history
    .flatMap(candidates)
    .findLast((status) => status !== undefined && !isResting(process, status));
}

function welcome({ process, issue }: Subject, { kind }: Route): string {
  if (issue.kind !== undefined) return `Taken up as kind ${kind}.`;
  const others = Object.keys(process.kinds).filter((other) => other !== kind);
  const labels = others.map((other) => `\`kind/${other}\``).join(', ');
  return `This issue has no kind label, so it is taken up as kind ${kind}.${labels && ` To change that, add one of ${labels}.`}`;
}
