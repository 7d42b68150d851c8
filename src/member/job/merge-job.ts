import { afterMerge } from '../../process/merge.js';
import type { Merge } from '../../process/next.js';
import type { View } from '../../process/view.js';
import { withAnySignal } from '../../support/signals.js';
import type { HeldClaim } from '../claims/held-claim.js';
import type { Crew } from '../crew.js';
import { reread, takeStep } from '../steps.js';
import type { OwnFolder } from './own-folder.js';
import { ProjectChecks } from './project-checks.js';

interface MergeJob {
  merge: Merge;
  view: View;
  claim: HeldClaim;
  folder: OwnFolder;
  cancel: AbortSignal;
}

/** A job without an agent. It saves no stage, since a merge is safe to repeat. Returns a line for the log. */
export async function runMerge(crew: Crew, job: MergeJob): Promise<string | undefined> {
  const { setup, merger } = crew;
  const { merge, view, claim, folder, cancel } = job;
  const { number } = merge.issue;
  const result = await withAnySignal([setup.signal, cancel], (signal) => {
    const about = { member: setup.member, issue: number };
    const place = { workspace: setup.workspaceDir, about, signal };
    return merger.run(merge, {
      check: (code, from) => new ProjectChecks(folder, code, place).check(from),
      checkBase: (code, from) =>
        new ProjectChecks(folder, code, place).checkBase(from, { isInDoubt: true }),
      isStillWanted: async () => {
        if (signal.aborted) return false;
        const { next } = await reread(crew, number);
        return next?.type === 'merge' && next.commit === merge.commit && (await claim.renew());
      },
    });
  });
  const step = result && afterMerge(view, merge, result);
  const isTaken = step?.type === 'step' && (await takeStep(crew, step, claim));
  await claim.release();
  if (isTaken) return step.summary;
  return step?.type === 'wait' ? undefined : `#${number} merge called off`;
}
