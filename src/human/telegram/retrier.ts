import { backoffMs } from '../../support/backoff.js';
import { systemClock } from '../../support/clock.js';
import type { Reporter } from '../../support/context.js';
import type { Fault } from './api.js';

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;
const REMINDER_MS = 10 * 60_000;

type Direction = 'send' | 'hear';

/** Waits out faults, and says so without filling the log when one lasts all night. */
export class Retrier {
  private readonly warnedAt = new Map<string, number>();
  /** In a row. */
  private readonly failures = { send: 0, hear: 0 };
  private owesAllClear = false;

  constructor(private readonly report: Reporter) {}

  async wait(job: Direction, fault: Fault, signal: AbortSignal): Promise<void> {
    this.warn(`${fault.message} Trying again.`);
    const backoff = backoffMs(++this.failures[job], FIRST_WAIT_MS, LONGEST_WAIT_MS);
    await systemClock.sleep(Math.max(fault.retryAfterMs ?? 0, backoff), signal);
  }

  succeeded(job: Direction): void {
    this.failures[job] = 0;
    if (!this.owesAllClear || this.failures.send + this.failures.hear > 0) return;
    this.owesAllClear = false;
    this.report.info('Telegram works again.');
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
