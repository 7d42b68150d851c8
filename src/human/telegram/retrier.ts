import { systemClock } from '../../support/clock.js';
import type { Reporter } from '../../support/context.js';
import type { Fault } from './api.js';

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
const REMINDER_MS = 10 * 60_000;

/** Waits out faults, and says so without filling the log when one lasts all night. */
export class Retrier {
  private readonly warnedAt = new Map<string, number>();
  private owesAllClear = false;

  constructor(private readonly report: Reporter) {}

  /** `failures` counts those in a row before this one. */
  async wait(fault: Fault, failures: number, signal: AbortSignal): Promise<void> {
    this.warn(`${fault.message} Trying again; the work goes on.`);
    const backoff = Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_WAIT_MS);
    await systemClock.sleep(Math.max(fault.retryAfterMs ?? 0, backoff), signal);
  }

  succeeded(): void {
    if (this.owesAllClear) this.report.info('Telegram works again.');
    this.owesAllClear = false;
  }

  private warn(message: string): void {
    const now = performance.now();
    for (const [kind, at] of this.warnedAt) if (now - at > REMINDER_MS) this.warnedAt.delete(kind);
    const kind = message.replace(/\d+s\b/g, '');
    if (this.warnedAt.has(kind)) return;
    this.warnedAt.set(kind, now);
    this.owesAllClear = true;
    this.report.warn(message);
  }
}
