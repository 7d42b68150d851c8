import type { Issue } from '../board/board.js';
import { isReport } from '../history/history.js';
import type { PlannedStep } from './next.js';
import { nextByBoard } from './plan.js';
import { positionOf } from './position.js';
import { ENDED, targetOf } from './process.js';
import { proposedIn } from './proposed-issues.js';
import { step } from './step.js';
import type { View } from './view.js';

const ABOUT = 'pull-closed';

/** Nobody should have to thank the team for each labelled pull request. A reopened issue stays open. */
export function endForClosedPull(view: View, issue: Issue): PlannedStep | undefined {
  const position = positionOf(view, issue);
  if (!position || nextByBoard(view, issue).type !== 'wait') return undefined;
  const { history, status, at, kind } = position;
  if (history.some(({ about, outcome }) => about === ABOUT || outcome === ENDED)) return undefined;
  const body = 'The pull request is closed, so this ends.';
  if (!status.report)
    return step(position, { note: { type: 'remark', about: ABOUT }, body, close: true });
  const report = history.findLast(isReport);
  if (report && proposedIn(position, report).children.length > 0) return undefined;
  const to = targetOf(status, ENDED, kind);
  return step(position, {
    note: { type: 'replied', from: at, to, outcome: ENDED, replies: [] },
    body,
  });
}
