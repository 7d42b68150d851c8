import * as z from 'zod';
import { dollars } from '../support/text.js';

export const DEFAULT_BUDGET_USD = 50;
const MOST_USD = 1_000_000;

/** `$50`, `50 USD` or `1,000`. `1,5` is no match, since its comma may be a decimal one. */
const TYPED_AMOUNT =
  /^(?:US\$|\$|USD)?\s*((?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*(?:\$|USD|dollars?)?$/i;

function asMeant(value: unknown): unknown {
  if (typeof value !== 'string') return value ?? undefined;
  const amount = TYPED_AMOUNT.exec(value.trim())?.[1];
  return amount ? Number(amount.replaceAll(',', '')) : value.trim().toLowerCase();
}

/** A limit in dollars, which is Infinity for `unlimited`. */
export function budgetSchema(least: 'zero' | 'above zero'): z.ZodType<number> {
  const error = `must be dollars from ${least} to ${MOST_USD}, such as 50 or 12.5, or else the word unlimited.`;
  const amount = z.number().max(MOST_USD, error);
  const limit = z.union(
    [least === 'zero' ? amount.nonnegative(error) : amount.positive(error), z.literal('unlimited')],
    { error },
  );
  return z
    .preprocess(asMeant, limit.default(DEFAULT_BUDGET_USD))
    .transform((usd) => (usd === 'unlimited' ? Infinity : usd));
}

export interface Budgets {
  daily_budget_usd: number;
  issue_budget_usd: number;
}

export function describeBudgets({
  daily_budget_usd: day,
  issue_budget_usd: issue,
}: Budgets): string {
  const amount = (usd: number): string => (usd === Infinity ? 'unlimited' : dollars(usd));
  return `Budgets: ${amount(day)} a day for a member (daily_budget_usd), ${amount(issue)} for an issue with its children (issue_budget_usd).`;
}
