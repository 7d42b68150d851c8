import { backoffMs } from '../support/backoff.js';
import { type Clock, utcStamp } from '../support/clock.js';
import { dollars } from '../support/text.js';
import { type Ledger, roundUsd } from './spend.js';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
const LONGEST_BACKOFF_MS = 60 * MINUTE_MS;
// Weekly limits are the longest there are; a later reset time was misread.
const LONGEST_PAUSE_MS = 8 * DAY_MS;

/** Why no agent may start now, and until when. */
export interface Hold {
  message: string;
  until: number;
}

/** What one agent may spend. Nobody else can spend it until it is released. */
export interface Allowance {
  /** Undefined where there is no limit. */
  usd: number | undefined;
  /** Takes what the agent has cost so far. */
  charge(totalUsd: number): void;
  /** Says that the agent has stopped at `usd`. */
  exhaust(): void;
  /** Says that the provider has refused the agent at a usage limit. */
  refuse(resetAt: number | undefined): void;
  release(): void;
}

interface Pause {
  until: number;
  cause: string;
  /** Counts the pauses in a row. */
  streak: number;
}

/** The money and the usage limit that all agents of a workspace share. */
export class Budget {
  limits: { runUsd?: number | undefined; dailyUsd?: number | undefined } = {};
  private readonly unspent = new Map<Allowance, number>();

  /** `saved` is the caller's own state, which it keeps on disk. */
  constructor(
    readonly ledger: Ledger,
    private readonly clock: Pick<Clock, 'now'>,
    private readonly saved: { pause?: Pause | undefined; tightOn?: number | undefined },
  ) {}

  get hold(): Hold | undefined {
    const { runUsd, dailyUsd } = this.limits;
    const now = this.clock.now();
    if (runUsd !== undefined && this.ledger.runUsd >= runUsd) {
      const message = `max_cost_usd of ${dollars(runUsd)} is spent; raise it to go on`;
      return { message, until: Infinity };
    }
    if (dailyUsd !== undefined && this.ledger.todayUsd >= dailyUsd) {
      const message = `the daily budget of ${dollars(dailyUsd)} is spent`;
      return { message, until: (this.today + 1) * DAY_MS };
    }
    if (this.freeUsd <= 0) {
      return { message: 'the rest of the budget is set aside for the agents at work', until: now };
    }
    const { until = 0, cause = '' } = this.saved.pause ?? {};
    if (until <= now || until > now + LONGEST_PAUSE_MS) return undefined;
    return { message: `${cause}; paused until ${utcStamp(until)}`, until };
  }

  /**
   * Sets money aside for one agent, of `among` that may start. Each stops itself within a request
   * of its share, so together they keep to the budget. Once a share has been too small, agents get
   * all that is free, since more small shares would only pay for more fresh starts.
   */
  allow(among = 1): Allowance {
    const shares = this.saved.tightOn === this.today ? 1 : Math.max(1, among);
    const share = roundUsd(this.freeUsd / shares) || this.freeUsd;
    let charged = 0;
    const allowance: Allowance = {
      usd: Number.isFinite(share) ? share : undefined,
      charge: (totalUsd) => {
        this.ledger.add(totalUsd - charged);
        charged = totalUsd;
        if (this.unspent.has(allowance)) this.unspent.set(allowance, Math.max(0, share - charged));
      },
      exhaust: () => void (this.saved.tightOn = this.today),
      refuse: (resetAt) => this.pause('the model is at a usage limit', resetAt),
      release: () => void this.unspent.delete(allowance),
    };
    if (allowance.usd !== undefined) this.unspent.set(allowance, share);
    return allowance;
  }

  /** Holds agents back until `resetAt`, or else for twice as long as the last time. */
  pause(cause: string, resetAt?: number): void {
    const now = this.clock.now();
    const last = this.saved.pause;
    // Agents that ran side by side report one limit between them.
    const standing = last && last.until > now && last.until < now + LONGEST_PAUSE_MS ? last : null;
    const streak = standing?.streak ?? (last?.streak ?? 0) + 1;
    const isPlausible = resetAt !== undefined && resetAt < now + LONGEST_PAUSE_MS;
    const soonest = standing?.until ?? now + backoffMs(streak, MINUTE_MS, LONGEST_BACKOFF_MS);
    this.saved.pause = { until: Math.max(soonest, isPlausible ? resetAt : 0), cause, streak };
  }

  /** After an agent has been served, the next pause is a short one again. */
  forgetPauses(): void {
    if ((this.saved.pause?.until ?? 0) <= this.clock.now()) this.saved.pause = undefined;
  }

  private get today(): number {
    return Math.floor(this.clock.now() / DAY_MS);
  }

  private get freeUsd(): number {
    const { runUsd = Infinity, dailyUsd = Infinity } = this.limits;
    const left = Math.min(runUsd - this.ledger.runUsd, dailyUsd - this.ledger.todayUsd);
    return roundUsd([...this.unspent.values()].reduce((rest, usd) => rest - usd, left));
  }
}
