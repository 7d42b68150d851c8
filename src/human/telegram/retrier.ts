import { RetryTimer } from '../../support/backoff.js';
import { systemClock } from '../../support/clock.js';
import type { Reporter } from '../../support/context.js';
import { TimedCache } from '../../support/timed-cache.js';
import type { Fault } from './api.js';

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
const REMINDER_MS = 10 * 60_000;

type Direction = 'send' | 'hear';

/** Waits out faults, and says so without filling the log when one lasts all night. */
export class Retrier {
  private readonly warned = new TimedCache<string, true>(systemClock, REMINDER_MS);
  private readonly timers = {
    send: new RetryTimer(systemClock, LONGEST_WAIT_MS),
    hear: new RetryTimer(systemClock, LONGEST_WAIT_MS),
  };
  private owesAllClear = false;

  constructor(private readonly report: Reporter) {}

  async wait(job: Direction, fault: Fault, signal: AbortSignal): Promise<void> {
    this.warn(`${fault.message} Trying again.`);
    const backoff = this.timers[job].fail(FIRST_WAIT_MS);
    await systemClock.sleep(Math.max(fault.retryAfterMs ?? 0, backoff), signal);
  }

  succeeded(job: Direction): void {
    const { timers } = this;
    timers[job].reset();
    if (!this.owesAllClear || timers.send.failures + timers.hear.failures > 0) return;
    this.owesAllClear = false;
    this.report.info('Telegram works again.');
  }

  private warn(message: string): void {
    const kind = message.replace(/\d+s\b/g, '');
    if (this.warned.get(kind)) return;
    this.warned.set(kind, true);
    this.owesAllClear = true;
    this.report.warn(message);
  }
}
