import type { Issue } from '../board/board.js';
import { own } from '../support/own.js';
import { historyOf } from '../history/history.js';
import { kindOf, type Status } from './process.js';
import type { Subject } from './step.js';
import { projectOf, type View } from './view.js';

/** An issue of a known kind, at one status of its route. */
export interface Position extends Subject {
  view: View;
  kind: string;
  at: string;
  status: Status;
}

/** Where an issue is, for a caller that has not planned it. */
export function positionOf(view: View, issue: Issue): Position | undefined {
  const { process } = view;
  const { status: at = '' } = issue;
  const status = own(process.statuses, at);
  const subject = { process, issue, history: historyOf(issue), project: projectOf(view, issue) };
  return status && { ...subject, view, kind: kindOf(process, issue), at, status };
}
