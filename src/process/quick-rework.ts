// A small rework of what a person has rejected goes straight back to them, past the reviewing hats.
import type { Evidence } from '../history/evidence.js';
import { type Entry, historyOf, isReport, sinceArrival } from '../history/history.js';
import type { Proposal } from '../history/proposal.js';
import { own } from '../support/own.js';
import type { Pull } from './facts.js';
import type { Job } from './next.js';
import type { Position } from './position.js';
import { type Process, targetOf } from './process.js';
import { hasNewLineComments } from './pull-replies.js';
import { reachable, routesOf } from './route.js';

/** The gate that has sent a job's issue back, what it showed, and how small a rework it takes at once. */
interface Rejection {
  gate: string;
  shown: Proposal;
  maxLines: number;
}

/** How the console begins a comment on a line. */
const ON_A_LINE = /^On `.+`, (?:removed )?line \d+.*:$/m;

/** Where a gate's rejection leads. Comments on an epic's lines need no plan, so they go where a conflict does. */
export function targetOfRejection(
  position: Position,
  pull: Pull | undefined,
  feedback = '',
): string | undefined {
  const { view, process, history, status, kind } = position;
  const [usual, direct] = ['rejected', 'conflict'].map((name) => targetOf(status, name, kind));
  const isEpic = history.some(
    ({ from }) => own(process.statuses, from)?.auto === 'children-closed',
  );
  const { hat, code } = own(process.statuses, usual) ?? {};
  const maySkip = status.gate?.quick_rework_lines && isEpic && hat && code !== 'write';
  if (!maySkip || own(process.statuses, direct)?.code !== 'write') return usual;
  const isOnLines =
    ON_A_LINE.test(feedback) || (pull && hasNewLineComments(position, pull, view.approvers));
  return isOnLines ? direct : usual;
}

export function rejectionBefore(process: Process, job: Job): Rejection | undefined {
  const history = historyOf(job.issue);
  const [arrival] = sinceArrival(history);
  const { type, outcome, from: gate = '' } = arrival ?? {};
  const maxLines = own(process.statuses, gate)?.gate?.quick_rework_lines;
  if (type !== 'verdict' || outcome !== 'rejected' || !maxLines) return undefined;
  const shown = requestBefore(history, gate)?.proposal;
  const isChecked = job.code === 'write' && job.checks && job.parent === undefined;
  return shown && isChecked ? { gate, shown, maxLines } : undefined;
}

/** Where such a rework goes in place of where its outcome leads. Undefined if it is none. */
export function quickRework(
  process: Process,
  job: Job,
  outcome: string,
  lines: number | undefined,
): { to: string; quickRework: number } | undefined {
  const rejection = rejectionBefore(process, job);
  if (!rejection || lines === undefined || lines > rejection.maxLines) return undefined;
  const { gate } = rejection;
  const isShorter = sparesHats(process, job, job.outcomes[outcome] ?? '', gate);
  return isShorter ? { to: gate, quickRework: lines } : undefined;
}

export function quickReworkItem(history: readonly Entry[]): Evidence {
  const lines = history.findLast(isReport)?.quickRework;
  return lines === undefined ? [] : [{ type: 'not-reviewed', lines }];
}

/** Whether the way from `to` to the gate has hats to spare, and no other gate. */
function sparesHats(process: Process, job: Job, to: string, gate: string): boolean {
  const ends = [gate, job.status];
  const edges = routesOf(process).get(job.kind)?.edges ?? [];
  const way = reachable(
    edges.filter(({ from }) => !ends.includes(from)),
    to,
  );
  const between = [...way].flatMap((name) =>
    ends.includes(name) ? [] : (own(process.statuses, name) ?? []),
  );
  return way.has(gate) && between.some(({ hat }) => hat) && !between.some((each) => each.gate);
}

/** Only if the rejection answered it. Otherwise hats may have done work that nobody has reviewed. */
function requestBefore(history: readonly Entry[], gate: string): Entry | undefined {
  const steps = history.slice(0, -sinceArrival(history).length);
  return sinceArrival(steps).findLast(({ type, from }) => type === 'request' && from === gate);
}
