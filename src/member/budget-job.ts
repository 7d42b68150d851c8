import type { Issue } from '../board/board.js';
import { historyOf } from '../history/history.js';
import { rootOf, withinBudget } from '../process/issue-budget.js';
import type { Job, PlannedStep, Wait } from '../process/next.js';
import { nextByBoard } from '../process/plan.js';
import { kindOf } from '../process/process.js';
import type { View } from '../process/view.js';
import { own } from '../support/own.js';
import type { Services } from './services.js';

/** Holds a job to `issue_budget_usd`. The costs are read from the board, so they are every member's. */
export async function budgetJob(
  { setup, claims }: Services,
  view: View,
  job: Job,
  shares: Job[],
): Promise<Job | PlannedStep | Wait> {
  const { board, member, memberConfig, teamConfig } = setup;
  const budgetUsd = teamConfig.issue_budget_usd;
  if (budgetUsd === Infinity) return job;
  const root = rootOf(view, job.issue);
  const family = new Map([[root.number, root]]);
  for (const issue of family.values()) {
    if (!view.children.has(issue.number) && !filesChildren(view, issue)) continue;
    for (const child of await board.children(issue.number)) {
      if (!family.has(child.number)) family.set(child.number, child);
    }
  }
  // A list can lag behind the issue in hand.
  const issues = [...family.set(job.issue.number, job.issue).values()];
  const ready = issues.filter(
    (issue) => view.open.has(issue.number) && nextByBoard(view, issue).type === 'job',
  );
  const members = new Set([
    member,
    ...issues.flatMap(historyOf).flatMap((step) => step.member ?? []),
  ]);
  const atOnce = Math.max(1, Math.min(ready.length, members.size * memberConfig.slots));
  const running = shares.filter(({ issue }) => family.has(issue.number));
  const elsewhere = ready.filter(({ number }) => claims.isTaken(number)).length;
  return withinBudget(view, job, budgetUsd, { root, issues, atOnce, running, elsewhere });
}

function filesChildren({ process, routes }: View, issue: Issue): boolean {
  const edges = routes.get(kindOf(process, issue))?.edges ?? [];
  return edges.some(({ from }) => own(process.statuses, from)?.children.length);
}
