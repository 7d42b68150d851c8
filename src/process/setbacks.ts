import { historyOf } from '../history/history.js';
import type { Job } from './next.js';
import { CHECK_FAILED } from './process.js';

/**
 * How often the work at a job's status has failed or been rejected, in the issue's whole life. A
 * conflict, an interruption and a red base are no fault of the hat's.
 */
export function countSetbacks({ issue, status }: Pick<Job, 'issue' | 'status'>): number {
  return historyOf(issue).filter(({ type, from, to, resume, outcome, red }) => {
    if (red) return false;
    if (type === 'failure') return from === status;
    return (outcome === 'rejected' || outcome === CHECK_FAILED) && (resume ?? to) === status;
  }).length;
}
