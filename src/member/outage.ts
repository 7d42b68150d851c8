import { RetryTimer } from '../support/backoff.js';
import type { Clock } from '../support/clock.js';
import { isOutage, messageOf } from '../support/errors.js';

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
/** Long enough for a job's first three tries, and for one of GitHub's secondary rate limits. */
const PATIENCE_MS = 5 * 60_000;

/** How long work that would otherwise fail waits for a host's outage to pass. */
export class Outage {
  private readonly timer: RetryTimer;

  constructor(clock: Pick<Clock, 'now'>) {
    this.timer = new RetryTimer(clock, LONGEST_WAIT_MS);
  }

  /** The wait before the next try. Undefined if there is to be none. */
  nextWaitMs(mostTries = Infinity): number | undefined {
    const { failures, failingForMs } = this.timer;
    if (failures >= mostTries || failingForMs >= PATIENCE_MS) return undefined;
    return this.timer.fail(FIRST_WAIT_MS);
  }

  /** Something has worked. */
  end(): void {
    this.timer.reset();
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
      const ms = isOutage(error) ? outage.nextWaitMs() : undefined;
      if (ms === undefined || signal?.aborted || !mayRepeat()) throw error;
      report.info(`${messageOf(error)} It is tried again.`);
      await clock.sleep(ms, signal);
    }
  }
}
