import { backoffMs } from '../support/backoff.js';
import type { Clock } from '../support/clock.js';
import { LONGEST_BACKOFF_MS } from '../workspace/pace.js';

interface JobError {
  /** Errors in a row. */
  count: number;
  line: string;
  until: number;
  isBackingOff: boolean;
}

/** The issues whose job has ended in an error. Each rests (is not retried) for a time that doubles with each error in a row. */
export class JobErrors {
  private readonly byIssue = new Map<number, JobError>();
  private readonly untold: string[] = [];

  /** With `retriesAtOnce`, the first error brings no wait. */
  constructor(
    private readonly clock: Pick<Clock, 'now'>,
    private readonly retriesAtOnce: boolean,
  ) {}

  get backingOff(): number[] {
    return [...this.byIssue].flatMap(([issue, { isBackingOff }]) => (isBackingOff ? issue : []));
  }

  /** For the log: each error since the last call, even if its rest is over, and why each rests. */
  takeLines(): string[] {
    const standing = this.backingOff.flatMap((issue) => this.byIssue.get(issue)?.line ?? []);
    return [...new Set([...this.untold.splice(0), ...standing])];
  }

  /** Returns how many errors in a row the issue has had. */
  add(issue: number, message: string, firstMs: number): number {
    const count = (this.byIssue.get(issue)?.count ?? 0) + 1;
    const waitMs = backoffMs(count - Number(this.retriesAtOnce), firstMs, LONGEST_BACKOFF_MS);
    const line = `#${issue}: ${message}`;
    this.untold.push(line);
    this.byIssue.set(issue, { count, line, until: this.clock.now() + waitMs, isBackingOff: true });
    return count;
  }

  forget(issue: number): void {
    this.byIssue.delete(issue);
  }

  /** Ends the rests that are over. True if there was one. */
  wake(): boolean {
    const before = this.backingOff.length;
    for (const [issue, entry] of this.byIssue) {
      const left = entry.until - this.clock.now();
      // A wait over the longest means that the clock was set back.
      if (left <= 0 || left > LONGEST_BACKOFF_MS) entry.isBackingOff = false;
      if (left < -12 * LONGEST_BACKOFF_MS) this.forget(issue);
    }
    return this.backingOff.length < before;
  }
}
