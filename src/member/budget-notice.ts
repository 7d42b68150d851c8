import { unmeteredBackends } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import type { Context } from '../support/context.js';
import { type Budgets, DEFAULT_BUDGET_USD, describeBudgets } from '../team/budget-config.js';
import type { Engine } from '../team/member-config.js';

/** A member's budgets, and what they cannot limit. `isWarning`: a person has chosen a limit that does not hold. */
export async function budgetNotice(
  ctx: Context,
  budgets: Budgets,
  { engine, loop }: { engine: Engine; loop: LoopConfig },
): Promise<{ text: string; isWarning: boolean }> {
  const limits = [budgets.daily_budget_usd, budgets.issue_budget_usd].filter(Number.isFinite);
  const unmetered =
    engine === 'ralph' && !ctx.sandbox
      ? ['The ralph engine']
      : (await unmeteredBackends(ctx, loop)).map((name) => `The backend '${name}'`);
  const gaps = limits.length === 0 ? [] : unmetered;
  return {
    text: [
      describeBudgets(budgets),
      ...gaps.map((name) => `${name} reports no cost, so no budget limits it.`),
    ].join(' '),
    isWarning: gaps.length > 0 && limits.some((usd) => usd !== DEFAULT_BUDGET_USD),
  };
}
