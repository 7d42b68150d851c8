import { type Clock, steadyNow } from './clock.js';

/** The wait after so many failures in a row: `firstMs` after one, and twice as long after each more. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return failures < 1 ? 0 : Math.min(firstMs * 2 ** (failures - 1), longestMs);
}

/** Says when to try again what has failed. The first `freeTries` failures in a row bring no wait. */
export class RetryTimer {
  /** In a row. */
  failures = 0;
  private firstAt = 0;
  private dueAt = -Infinity;

  constructor(
    private readonly clock: Pick<Clock, 'now'>,
    private readonly longestMs: number,
    private readonly freeTries = 0,
  ) {}

  /** Until the next try. Negative once that is overdue. */
  get leftMs(): number {
    return this.dueAt - steadyNow(this.clock);
  }

  /** Since the first of the failures in a row. */
  get failingForMs(): number {
    return this.failures > 0 ? steadyNow(this.clock) - this.firstAt : 0;
  }

  /** Counts a failure, and returns the wait that it brings. */
  fail(firstMs: number): number {
    const now = steadyNow(this.clock);
    if (this.failures++ === 0) this.firstAt = now;
    const waitMs = backoffMs(this.failures - this.freeTries, firstMs, this.longestMs);
    this.dueAt = now + waitMs;
    return waitMs;
  }

  reset(): void {
    this.failures = 0;
    this.dueAt = -Infinity;
  }
}
