// The steps that the scanner takes between a parent and its children.
import type { Issue, LeftOutChild } from '../board/board.js';
import { historyOf, recordedStatus, sinceArrival } from '../history/history.js';
import { own } from '../support/own.js';
import type { Next, PlannedStep, Wait } from './next.js';
import type { Position } from './position.js';
import { targetOf } from './process.js';
import { cappedStep, remarkOnce, step, waitForTeam } from './step.js';
import { coveringParent, type View } from './view.js';

const LEFT_OUT: Record<LeftOutChild['why'], { is: string; advice: string }> = {
  skipped: {
    is: 'an open child that the team skips',
    advice: 'Close that to go on without it, or take off its label from `intake.skip`.',
  },
  unreadable: {
    is: 'whose file cannot be read',
    advice: 'Correct that file; `botminter validate` says how.',
  },
};

export function awaitsChildren({ process }: View, parent: Issue): boolean {
  const waits = own(process.statuses, parent.status)?.auto === 'children-closed';
  return waits && recordedStatus(historyOf(parent)) === parent.status;
}

function openChildren({ view, issue }: Position): Issue[] {
  return view.children.get(issue.number) ?? [];
}

function leftOutChildren({ view, issue }: Position): LeftOutChild[] {
  return (view.snapshot.leftOut ?? []).filter(({ number, parent }) =>
    parent === undefined ? number > issue.number : parent === issue.number,
  );
}

export function whenChildrenClosed(position: Position): PlannedStep | Wait {
  const open = openChildren(position).length;
  if (open > 0) return waitForTeam(position.issue, `waits for its children: ${open} open`);
  const [child] = leftOutChildren(position);
  if (child) {
    const { is, advice } = LEFT_OUT[child.why];
    return remarkOnce(position, `waits for #${child.number}, ${is}`, advice);
  }
  return automatic(position, 'done', 'No child issue is open any more.');
}

/** A child that opens after its parent went on for having none calls the parent back. */
export function reopenedChildren(position: Position): PlannedStep | undefined {
  const [arrival] = sinceArrival(position.history);
  const came = own(position.process.statuses, arrival?.from);
  if (arrival?.type !== 'auto' || came?.auto !== 'children-closed') return undefined;
  const [child] = [...openChildren(position), ...leftOutChildren(position)];
  if (!child) return undefined;
  return step(position, {
    note: { type: 'placed', from: position.at, to: arrival.from },
    body: `#${child.number} is open, so this waits for it.`,
  });
}

export function finish(position: Position): Next {
  const { view, issue, project } = position;
  if (coveringParent(view, issue)) return { type: 'merge', issue, project, into: 'parent' };
  return automatic(position, 'no-parent', 'This is ready for acceptance.');
}

function automatic(position: Position, outcome: string, body: string): PlannedStep {
  const { at, status, kind } = position;
  const to = targetOf(status, outcome, kind);
  return cappedStep(position, {
    note: { type: 'auto', from: at, to, outcome },
    signedAt: at,
    body,
  });
}
