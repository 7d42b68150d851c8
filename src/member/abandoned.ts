// What a member does with a claim that nobody holds any more.
import { tidyAfterMerge } from '../job/after-merge.js';
import type { Outcome } from '../job/claim-record.js';
import { reportLeftLessons } from '../job/coach/commit.js';
import { countRun, runIn } from '../job/count-run.js';
import { runSummary } from '../job/hat-ending.js';
import { applyOutcome } from '../job/outcomes.js';
import { reread } from '../job/steps.js';
import { concludeJob } from '../process/conclude.js';
import type { Abandoned } from './claims.js';
import type { Services } from './services.js';

/**
 * Replays the claim's outcome, or notes that its hat was cut off, and lets the claim go.
 * `onDone` gets a line for the log if the board has changed.
 */
export async function clearUp(
  services: Services,
  abandoned: Abandoned,
  onDone: (line: string) => void,
): Promise<void> {
  const { claims, setup } = services;
  const outcome = abandoned.record?.outcome ?? (await cutOff(services, abandoned));
  if (!outcome) {
    await tidyAfterMerge(services, abandoned.issue);
    await reportLeftLessons(setup, abandoned.issue);
    await countLeftRun(services, abandoned);
    return claims.drop(abandoned);
  }
  const claim = await claims.takeOver(abandoned, outcome);
  if (!claim) return;
  try {
    const isApplied = await applyOutcome(setup, outcome);
    const what = abandoned.record?.outcome ? 'outcome replayed' : 'hat cut off';
    if (isApplied) onDone(`#${abandoned.issue} ${what}`);
    if (outcome.change.close) await tidyAfterMerge(services, abandoned.issue);
    await reportLeftLessons(setup, abandoned.issue);
    await countLeftRun(services, abandoned);
    await claim.release();
  } finally {
    await claim.stopRenewing();
  }
}

/** What a claim says that its hat has cost must not go with the claim. */
async function countLeftRun({ setup }: Services, { record }: Abandoned): Promise<void> {
  if (record) await countRun(setup, record, runIn(record), 'was left by its member');
}

/** What to note on an issue whose member has died under a hat. */
async function cutOff(
  services: Services,
  { issue, record }: Abandoned,
): Promise<Outcome | undefined> {
  if (!record?.isRunning) return undefined;
  const { board, next } = await reread(services, issue);
  if (next?.type !== 'job' || next.hat !== record.hat) return undefined;
  const runs = runSummary(runIn(record));
  const step = concludeJob(board.view.process, next, record.member, { kind: 'cut-off' }, runs);
  return { change: step.change, notice: step.notice };
}
