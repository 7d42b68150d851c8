import { unmeteredBackends } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import type { Context } from '../support/context.js';
import { type Budgets, DEFAULT_BUDGET_USD, describeBudgets } from '../team/budget-config.js';
import type { Engine } from '../team/member-config.js';

/** A member's budgets, and what they cannot limit. `isWarning`: a person has chosen a limit that does not hold. */
export async function budgetNotice(
  ctx: Context,
  budgets: Budgets,
  { engine, loop, isConfined }: { engine: Engine; loop: LoopConfig; isConfined: boolean },
): Promise<{ text: string; isWarning: boolean }> {
  const limits = [budgets.daily_budget_usd, budgets.issue_budget_usd].filter(Number.isFinite);
  const isOnRalph = engine === 'ralph';
  const gaps =
    limits.length === 0 ? [] : await unmeteredBackends(ctx, loop, { isConfined, isOnRalph });
  const where = isOnRalph ? ' on the ralph engine' : '';
  return {
    text: [
      describeBudgets(budgets),
      ...gaps.map(
        (name) => `The backend '${name}' reports no cost${where}, so no budget limits it.`,
      ),
    ].join(' '),
    isWarning: gaps.length > 0 && limits.some((usd) => usd !== DEFAULT_BUDGET_USD),
  };
}
