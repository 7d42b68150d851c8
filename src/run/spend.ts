import { join } from 'node:path';
import * as z from 'zod';
import { type Clock, utcStamp } from '../support/clock.js';
import { writeAtomic } from '../support/files.js';
import { readJson } from '../support/json-file.js';
import { SPEND_FILE } from './state-files.js';

// A few days are kept, so that a clock which jumps ahead and back does not forget today.
const DAYS_KEPT = 31;

const usd = z.number().nonnegative();
const spendSchema = z.object({ days: z.record(z.string(), usd), run: usd, total: usd });

/** What a workspace's agents have cost, as far as their backends tell. */
export class Ledger {
  private writing = Promise.resolve();

  private constructor(
    private readonly file: string,
    private readonly clock: Pick<Clock, 'now'>,
    private readonly spend: z.infer<typeof spendSchema>,
  ) {}

  static async open(dir: string, clock: Pick<Clock, 'now'>): Promise<Ledger> {
    const file = join(dir, SPEND_FILE);
    const spend = (await readJson(file, spendSchema)) ?? { days: {}, run: 0, total: 0 };
    return new Ledger(file, clock, spend);
  }

  get todayUsd(): number {
    return this.spend.days[this.today] ?? 0;
  }

  /** Since the last run that was not a continuation. */
  get runUsd(): number {
    return this.spend.run;
  }

  get totalUsd(): number {
    return this.spend.total;
  }

  /** A negative amount corrects an estimate. */
  add(amount: number): void {
    const plus = (sum: number): number => Math.max(0, roundUsd(sum + amount));
    const days = Object.entries({ ...this.spend.days, [this.today]: plus(this.todayUsd) });
    this.spend.days = Object.fromEntries(days.slice(-DAYS_KEPT));
    this.spend.run = plus(this.spend.run);
    this.spend.total = plus(this.spend.total);
    this.save();
  }

  startRun(): void {
    if (this.spend.run === 0) return;
    this.spend.run = 0;
    this.save();
  }

  /** Resolves once all that was added is on disk. */
  saved(): Promise<void> {
    return this.writing;
  }

  private get today(): string {
    return utcStamp(this.clock.now()).slice(0, 10);
  }

  private save(): void {
    const write = (): Promise<void> => writeAtomic(this.file, `${JSON.stringify(this.spend)}\n`);
    this.writing = this.writing.then(write, write);
    // The failure is reported by `saved`.
    this.writing.catch(() => undefined);
  }
}

/** `todayUsd` is for the UTC day of `now`. */
export async function readSpend(
  dir: string,
  now: number,
): Promise<{ todayUsd: number; totalUsd: number }> {
  const { todayUsd, totalUsd } = await Ledger.open(dir, { now: () => now });
  return { todayUsd, totalUsd };
}

export function roundUsd(amount: number): number {
  return Math.round(amount * 1e6) / 1e6;
}
