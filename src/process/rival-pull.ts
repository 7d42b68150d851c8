// The team does not pay for work that somebody's open pull request says it has done.
import { type Entry, sinceArrival } from '../history/history.js';
import { quoted } from './markdown.js';
import type { PlannedStep, Review, Revision, Wait } from './next.js';
import type { Position } from './position.js';
import { step, waitForHuman } from './step.js';
import { findOrder } from './verdict.js';

const WAITS = 'rival-open';
const OVERRULED = 'rival-overruled';
const NAMED = 'rival-named';

/** An open pull request that would close the issue. */
export interface Rival {
  url: string;
  /** A stranger's does not, or anyone could stop the team. */
  holds: boolean;
}

/** The step that says which pull request the issue waits for, if it does. */
export function standingRival(history: readonly Entry[]): Entry | undefined {
  const last = sinceArrival(history).findLast(({ rival }) => rival !== undefined);
  return last?.about === WAITS ? last : undefined;
}

export function noteRival(position: Position, rivals: Rival[]): PlannedStep | undefined {
  const overruled = position.history.flatMap(({ about, rival }) =>
    about === OVERRULED ? rival : [],
  );
  const rival = rivals.find(({ url, holds }) => holds && !overruled.includes(url))?.url;
  if (rival === undefined) return nameStranger(position, rivals);
  const words = `${waitsFor(rival)}. The team goes on if that is closed, or if you reply \`Start\`.`;
  return step(position, {
    note: { type: 'remark', about: WAITS, rival },
    body: `This issue ${words}`,
    notice: words,
  });
}

export function holdForRival(
  position: Position,
  revision: Revision | undefined,
): Review | PlannedStep | Wait | undefined {
  const { view, issue, history, project, at } = position;
  const { rival, index = 0 } = standingRival(history) ?? {};
  if (rival === undefined) return undefined;
  const order = findOrder(issue, issue.comments.slice(index + 1), view.approvers, ['start']);
  if (order) {
    const body = `Started by ${quoted(order.author.name)}, although ${rival} is open.`;
    return step(position, { note: { type: 'remark', about: OVERRULED, rival }, body });
  }
  if (!revision)
    return { type: 'review', issue, project, at, rival, code: false, merges: false, files: [] };
  if (revision.rivals?.includes(rival) !== false)
    return waitForHuman(issue, waitsFor(rival), 'Start');
  const body = `${rival} is closed, or no longer says that it fixes this, so the team goes on.`;
  return step(position, { note: { type: 'remark', about: 'rival-gone', rival }, body });
}

/** Once for each issue, however many there are. */
function nameStranger(position: Position, rivals: Rival[]): PlannedStep | undefined {
  const url = rivals.find(({ holds }) => !holds)?.url;
  if (url === undefined || position.history.some(({ about }) => about === NAMED)) return undefined;
  const body = `${url} says that it fixes this. Its author has no write permission, so the team goes on. To take that one, close this issue.`;
  return step(position, { note: { type: 'remark', about: NAMED }, body });
}

function waitsFor(rival: string): string {
  return `waits for ${rival}, an open pull request that says it fixes this`;
}
