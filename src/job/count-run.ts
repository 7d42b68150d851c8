import { historyOf } from '../history/history.js';
import type { RunRecord } from '../history/run-record.js';
import { costsOn } from '../process/issue-budget.js';
import { step } from '../process/step.js';
import type { ProcessSetup } from '../workspace/setup.js';
import { runSummary } from './hat-ending.js';

/**
 * Puts the cost of a run that has led to no step on its issue, where the budget is counted, unless
 * it is there already. `what` continues a sentence that starts with the hat.
 */
export async function countRun(
  { board, process }: ProcessSetup,
  { issue: number, member }: { issue: number; member: string },
  records: RunRecord[],
  what: string,
): Promise<void> {
  const [agent] = records;
  if (!agent?.cost?.usd) return;
  const issue = await board.issue(number);
  if (!issue || (costsOn([issue]).get(agent.id) ?? 0) >= agent.cost.usd) return;
  const { change } = step(
    { process, issue, history: historyOf(issue), runs: runSummary(records) },
    {
      note: { type: 'interrupted', member },
      body: `${agent.hat ?? 'A hat'} ${what}. Only its cost counts.`,
    },
  );
  await board.apply({ ...change, isUnconditional: true });
}
