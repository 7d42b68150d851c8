import { historyOf } from '../history/history.js';
import type { RunRecord } from '../history/run-record.js';
import { costsOn } from '../process/issue-budget.js';
import { step } from '../process/step.js';
import type { ProcessSetup } from '../workspace/setup.js';
import type { ClaimRecord } from './claim-record.js';
import { runSummary } from './hat-ending.js';

/** The run that an abandoned claim tells of, if it has cost anything. */
export function paidRunIn({ run }: ClaimRecord): RunRecord[] {
  return run?.cost ? [{ ...run, ending: 'stopped' }] : [];
}

/**
 * Puts the cost of a run that has led to no step on its issue, where the budget is counted, unless
 * it is there already. `what` continues a sentence that starts with the hat.
 */
export async function countRun(
  { ctx, board, process }: ProcessSetup,
  { issue: number, member }: { issue: number; member: string },
  [agent]: RunRecord[],
  what: string,
): Promise<void> {
  if (!agent?.cost?.usd) return;
  const issue = await board.issue(number);
  if (!issue || (costsOn([issue]).get(agent.id) ?? 0) >= agent.cost.usd) return;
  // Its commits may never have reached the issue's branch, so nothing is to be read from them.
  const runs = runSummary([{ ...agent, commits: undefined }], ctx.sandbox);
  const { change } = step(
    { process, issue, history: historyOf(issue), runs },
    {
      note: { type: 'interrupted', member },
      body: `${agent.hat ?? 'A hat'} ${what}. Only its cost counts.`,
    },
  );
  await board.apply({ ...change, isUnconditional: true });
}
