import { claimsSuccess, type HatResult } from '../../loop/hat-result.js';
import { backpressureChecks, backpressureOf } from '../../loop/hat-spec.js';
import { type Check, runChecks } from '../../run/checks.js';
import { withAnySignal } from '../../support/signals.js';
import type { Assignment, JobStart } from './assignment.js';
import type { JobContext } from './job-context.js';
import { jobHat } from './wear-hat.js';

/** An outcome was paid for, so it is given up only when its checks seem to be what kills. */
const MAX_RECHECKS = 3;

const INTERRUPTED: HatResult = { kind: 'interrupted', reason: 'It was stopped.', events: [] };

/** A hat's result once its checks have run. Undefined if the member was stopped before they had. */
export async function checkWork(
  context: JobContext,
  assignment: Assignment,
): Promise<HatResult | undefined> {
  const { setup, folder, cancel } = context;
  const { job, started, ran } = assignment;
  if (!started || !ran) return INTERRUPTED;
  const { result, records } = ran;
  if (result.kind !== 'succeeded' || !claimsSuccess(result)) return result;
  const checks = await checksOf(context, assignment, started);
  if (checks.length === 0) return result;

  const { rechecks = 0, isByHand } = started;
  if (rechecks > MAX_RECHECKS && !isByHand) {
    ran.hasDied = true;
    return INTERRUPTED;
  }
  // Only a kill leaves this count on disk.
  folder.assignment.write({ ...assignment, started: { ...started, rechecks: rechecks + 1 } });
  const before = assignment.takenBack?.commit ?? assignment.footing?.start.commit;
  const commits = before === undefined ? undefined : { before };
  const about = { member: setup.member, issue: job.issue.number, hat: job.hat, commits };
  const failure = await withAnySignal([setup.signal, cancel], (signal) =>
    runChecks(setup.ctx, checks, { workspace: setup.workspaceDir, about, signal, records }),
  ).finally(() => folder.assignment.write(assignment));
  if (!failure) return result;
  if (cancel.aborted || context.isOutOfTime()) return INTERRUPTED;
  if (setup.signal.aborted) return undefined;
  return { kind: 'check-failed', ...failure, events: result.events };
}

/** The hat's own backpressure, and then the project's checks. */
async function checksOf(
  context: JobContext,
  { job, footing }: Assignment,
  started: JobStart,
): Promise<Check[]> {
  const { setup, folder, code } = context;
  const ofProject = code && footing && job.checks ? code.checks(folder.checkout(code)) : [];
  if (backpressureOf(setup.config, job.hat).length === 0) return ofProject;
  const hat = await jobHat(context, job, { parts: [], started, iteration: 0 });
  return [...backpressureChecks(setup.config, hat), ...ofProject];
}
