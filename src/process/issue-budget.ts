import type { Issue } from '../board/board.js';
import { dollars } from '../support/text.js';
import { type Entry, historyOf } from '../history/history.js';
import { memoize } from './memoize.js';
import type { Job, PlannedStep, Wait } from './next.js';
import { ERROR } from './process.js';
import { stepToError, waitForTeam } from './step.js';
import type { View } from './view.js';

/** The topmost open issue above this one, or itself. One budget covers that and all below it. */
export function rootOf(view: View, issue: Issue): Issue {
  const line = new Set([issue]);
  for (const each of line) {
    const parent = each.parent === undefined ? undefined : view.open.get(each.parent);
    if (parent) line.add(parent);
  }
  return [...line].at(-1) ?? issue;
}

/** While one issue asks for more, the others on its budget wait, so that a person is asked once. */
export function waitForBudget(view: View, issue: Issue): Wait | undefined {
  const stopped = stoppedByRoot(view).get(rootOf(view, issue).number);
  if (!stopped || stopped.number === issue.number) return undefined;
  return waitForTeam(issue, `waits for #${stopped.number}, where their budget ran out`);
}

const stoppedByRoot = memoize((view: View): Map<number, Issue> => {
  const stopped = view.snapshot.issues.filter(
    (issue) =>
      issue.status === ERROR &&
      historyOf(issue).findLast(({ to }) => to !== undefined)?.spent !== undefined,
  );
  return new Map(stopped.map((issue) => [rootOf(view, issue).number, issue]));
});

interface Family {
  root: Issue;
  /** The root and all below it, open or closed. */
  issues: Issue[];
  /** How many hats may be at work on them at once. */
  atOnce: number;
  /** This member's jobs on them, and how many other members have. */
  running: Job[];
  elsewhere: number;
}

/** The job with what its hat may spend, a wait for the hats that hold the rest, or the step that asks a person for more. */
export function withinBudget(
  view: View,
  job: Job,
  budgetUsd: number,
  family: Family,
): Job | PlannedStep | Wait {
  const { issue, project, status } = job;
  const histories = family.issues.map(historyOf);
  const spent = histories.flat().reduce((sum, entry) => sum + costOf(entry), 0);
  const limit = Math.max(0, ...histories.flatMap(grantedAt)) + budgetUsd;
  const history = historyOf(issue);
  // A cent pays for no request.
  const leastUsd = Math.min(0.01, budgetUsd / 100);
  const { atOnce, running, elsewhere } = family;
  const last = history.findLast(({ runs }) => runs !== undefined);
  // More small shares would only pay for more fresh starts.
  const needsAll = last && last.runs?.[0]?.ending === 'out-of-budget';
  const free = running.reduce((rest, other) => rest - (other.budgetUsd ?? 0), limit - spent);
  if (running.length > 0 && (needsAll || free < leastUsd)) {
    return waitForTeam(issue, 'waits for the hats that hold the rest of its budget');
  }
  if (free >= leastUsd) {
    const among = Math.max(1 + elsewhere, needsAll ? 1 : atOnce - running.length);
    return { ...job, budgetUsd: free / among };
  }
  const whose =
    family.issues.length > 1 ? `#${family.root.number} and its children have` : 'This issue has';
  return stepToError(
    { process: view.process, issue, project, history },
    {
      note: { type: 'over-budget', from: status, to: status, spent },
      body: `No hat starts at ${status}. The work so far is kept.`,
    },
    `${whose} cost ${dollars(spent)}, which uses up \`issue_budget_usd\`. Going on grants ${dollars(budgetUsd)} more.`,
  );
}

function costOf({ runs = [] }: Entry): number {
  return runs.reduce((sum, { cost }) => sum + (cost?.usd ?? 0), 0);
}

/** What had been spent at each stop that a person has since ended. */
function grantedAt(history: Entry[]): number[] {
  const last = history.findLastIndex(({ type }) => type === 'resumed' || type === 'moved');
  return history.slice(0, Math.max(0, last)).flatMap(({ spent }) => spent ?? []);
}
