import { nearest } from '../support/unknown-keys.js';

/** Where a stray key belongs, if it is meant as a limit. Ignoring it would allow more than was meant. */
export function placeOfLimit(key: string): string | undefined {
  if (/budget/i.test(key) || nearest(key, ['daily_budget_usd', 'issue_budget_usd'])) {
    return "The budgets are 'daily_budget_usd:' in a member's member.yml, and 'issue_budget_usd:' in botminter.yml.";
  }
  if (nearest(key, ['sandbox'])) return "Write 'sandbox:' in botminter.yml.";
  if (/^(paths|kinds|max_lines)$/.test(key)) {
    return "Indent it below its rule's name, under 'auto_approve:' in botminter.yml.";
  }
  return /^(network|(memory|tmp|disk)_mb)$/.test(key)
    ? "Indent it below 'sandbox:' in botminter.yml."
    : undefined;
}
