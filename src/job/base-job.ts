import type { BaseCheck } from '../process/next.js';
import { baseIsGreen } from '../process/red-base.js';
import { withAnySignal } from '../support/signals.js';
import type { HeldClaim } from './held-claim.js';
import type { JobServices } from './services.js';
import { takeStep } from './steps.js';
import type { JobFolder } from './job-context.js';

/** A job without an agent, which says on an issue that its base passes again. Returns a line for the log. */
export async function runBaseCheck(
  services: JobServices,
  job: { base: BaseCheck; claim: HeldClaim; folder: JobFolder; cancel: AbortSignal },
): Promise<string | undefined> {
  const { setup, baseWatch, planner } = services;
  const { base, claim, folder, cancel } = job;
  const result = await withAnySignal([setup.signal, cancel], (signal) =>
    baseWatch.check(base, folder, signal),
  );
  const { view } = await planner.lookAgain();
  const issue = result && !result.redBase ? view.open.get(base.issue.number) : undefined;
  const step = issue && baseIsGreen(view, issue);
  const isTaken = step && (await takeStep(services, step, claim));
  await claim.release();
  return isTaken ? step.summary : undefined;
}
