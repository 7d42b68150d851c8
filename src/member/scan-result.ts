import type { Job } from '../process/next.js';
import { isOutage } from '../support/errors.js';
import { errorLine, type IssueError, type ScheduleError } from './job-errors.js';

const SHOWN_ERRORS = 3;

export interface ScanResult {
  /** The middle line of the poll log's triplet. One that started a hat begins with `dispatched`. */
  summary: string;
  /** The scan changed the board, so the next may find work at once. */
  acted: boolean;
  dispatches: number;
  /** Why hats that have work did not start. */
  pauseReasons?: string[];
  /** Nothing could be done, because of what the summary says. */
  failed?: boolean;
  /** One of its errors is a host's outage. */
  hasOutage?: boolean;
  /** Work may come free shortly, so `--once` should cool down and look again. */
  expectsWork?: boolean;
}

interface ScanTally {
  /** A line for each job that has ended since the last scan. */
  ended: string[];
  /** A line for each step of this scan. */
  done: string[];
  dispatched: Job[];
  /** A line for each job that is running. */
  busy: string[];
  met: (IssueError | ScheduleError)[];
}

export function scanResult({ ended, done, dispatched, busy, met }: ScanTally): ScanResult {
  const errors = [...new Set(met.map(errorLine))];
  const news = [...ended, ...done];
  const starts = dispatched.map((job) => `#${job.issue.number} at ${job.status} to ${job.hat}`);
  const isQuiet = starts.length + news.length === 0;
  const lines = [
    starts.length > 0 && `dispatched ${starts.join(', ')}`,
    ...errors.slice(0, SHOWN_ERRORS),
    errors.length > SHOWN_ERRORS && `errors on ${errors.length - SHOWN_ERRORS} more`,
    ...(isQuiet ? busy : news),
  ];
  const failed = errors.length > 0 && isQuiet && busy.length === 0;
  return {
    summary: lines.filter(Boolean).join('; ') || 'no work found',
    acted: done.length > 0,
    dispatches: starts.length,
    failed,
    hasOutage: met.some(({ error }) => isOutage(error)),
    // A scan that did something does not fail on an error, so the next must show whether that lasts.
    expectsWork: errors.length > 0 && !failed,
  };
}
