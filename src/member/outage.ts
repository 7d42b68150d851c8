import { backoffMs } from '../support/backoff.js';
import type { Clock } from '../support/clock.js';
import { isTransient } from '../support/transient.js';

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
/** Long enough for a job's first three tries, and for one of GitHub's secondary rate limits. */
const PATIENCE_MS = 5 * 60_000;

/** How long a shift that would otherwise end waits for an error to pass. */
export class Outage {
  private since: number | undefined;
  private tries = 0;

  constructor(private readonly clock: Pick<Clock, 'now'>) {}

  /** The wait before the next try after this error. Undefined if there is to be none. */
  waitAfter(error: string, mostTries = Infinity): number | undefined {
    if (!isTransient(error) || this.tries >= mostTries) return undefined;
    const now = this.clock.now();
    if (Math.abs(now - (this.since ??= now)) >= PATIENCE_MS) return undefined;
    return backoffMs(++this.tries, FIRST_WAIT_MS, LONGEST_WAIT_MS);
  }

  /** Something has worked. */
  end(): void {
    this.since = undefined;
    this.tries = 0;
  }
}

/** For work that is safe to repeat. */
export async function despiteOutage<T>(
  { clock, report }: { clock: Clock; report: { info(message: string): void } },
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
  mayRepeat = (): boolean => true,
): Promise<T> {
  for (const outage = new Outage(clock); ;) {
    try {
      return await work();
    } catch (error) {
      const ms = error instanceof Error ? outage.waitAfter(error.message) : undefined;
      if (ms === undefined || signal?.aborted || !mayRepeat()) throw error;
      report.info(`${(error as Error).message} It is tried again.`);
      await clock.sleep(ms, signal);
    }
  }
}
