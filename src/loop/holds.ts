import { utcStamp } from '../support/clock.js';
import { dollars } from '../support/text.js';
import type { Run } from './run.js';
import { roundUsd } from '../run/spend.js';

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

export function currentHold(run: Run): Hold | undefined {
  const { ctx, config, state, ledger, dailyBudgetUsd } = run;
  const now = ctx.clock.now();
  const { max_cost_usd } = config.event_loop;
  if (max_cost_usd !== undefined && ledger.runUsd >= max_cost_usd) {
    const message = `max_cost_usd of ${dollars(max_cost_usd)} is spent; raise it to go on`;
    return { message, until: Infinity };
  }
  if (dailyBudgetUsd !== undefined && ledger.todayUsd >= dailyBudgetUsd) {
    const message = `the daily budget of ${dollars(dailyBudgetUsd)} is spent`;
    return { message, until: now - (now % DAY_MS) + DAY_MS };
  }
  const { until = 0, cause = '' } = state.pause ?? {};
  if (until <= now || until > now + LONGEST_PAUSE_MS) return undefined;
  return { message: `${cause}; paused until ${utcStamp(until)}`, until };
}

/** Holds agents back until `resetAt`, or else for twice as long as the last time. */
export function pauseAgents({ ctx, state }: Run, cause: string, resetAt?: number): void {
  const now = ctx.clock.now();
  const streak = state.pause?.streak ?? 0;
  const backoff = Math.min(MINUTE_MS * 2 ** streak, LONGEST_BACKOFF_MS);
  const isPlausible = resetAt !== undefined && resetAt < now + LONGEST_PAUSE_MS;
  const until = Math.max(now + backoff, isPlausible ? resetAt : 0);
  state.pause = { until, cause, streak: streak + 1 };
}

/** The most that the next agent may spend. */
export function budgetLeft({ config, ledger, dailyBudgetUsd = Infinity }: Run): number | undefined {
  const { max_cost_usd = Infinity } = config.event_loop;
  const left = Math.min(max_cost_usd - ledger.runUsd, dailyBudgetUsd - ledger.todayUsd);
  return Number.isFinite(left) ? roundUsd(left) : undefined;
}
