import { concludeJob, type HatEnding } from '../process/conclude.js';
import type { PlannedStep } from '../process/next.js';
import type { Codebase } from '../project/codebase.js';
import { recordFile } from '../run/run-store.js';
import { UserError } from '../support/errors.js';
import type { ProcessSetup } from '../workspace/setup.js';
import type { Work } from './assignment.js';
import { Drafts } from './drafts.js';
import { runSummary, withFailure } from './hat-ending.js';
import type { HeldClaim } from './held-claim.js';
import type { JobFolder } from './job-context.js';
import { applyOutcome } from './outcomes.js';

export interface Delivery {
  setup: ProcessSetup;
  claim: HeldClaim;
  folder: JobFolder;
  code: Codebase | undefined;
  /** Aborts when a person has changed the issue. */
  cancel: AbortSignal;
}

/** Pushes an attempt's code, concludes it and puts that on the board. Returns a line for the log. */
export async function deliver(delivery: Delivery, work: Work): Promise<string> {
  const { job, branchBase, started, takenBack, ended } = work;
  const about = `#${job.issue.number} ${job.hat}`;
  if (!started) return `${about} was interrupted`;
  const pushed = await pushWork(delivery, work);
  if (!ended) throw new UserError('Stopped before the checks had finished. The outcome is kept.');
  if (pushed.rescuedTo) return `${about} lost its claim; its work is on ${pushed.rescuedTo}`;

  const refusal = pushed.failure ? `. ${pushed.failure}` : '';
  if (delivery.cancel.aborted) {
    const isPushed = branchBase && takenBack?.commit !== undefined && !pushed.failure;
    const kept = isPushed ? `. Its work is on ${branchBase.start.branch}` : '';
    return `${about}: a person's change wins, so its hat is ended${kept}${refusal}`;
  }
  if (!ended.attempt) return `${about} was interrupted${refusal}`;
  return concludeAndApply(delivery, work, withFailure(ended.attempt, pushed));
}

async function concludeAndApply(
  { setup, claim, folder }: Delivery,
  work: Work,
  ending: HatEnding,
): Promise<string> {
  const { job, started, ran, ended } = work;
  const about = `#${job.issue.number} ${job.hat}`;
  const step = concludeJob(setup.process, job, setup.member, ending, runSummary(work));
  const [agent] = ran?.records ?? [];
  if (agent?.kind === 'agent') {
    recordFile(setup.workspaceDir, agent.id).write({ ...agent, outcome: outcomeOf(step, ending) });
  }
  const { change, notice } = step;
  const isFailure =
    ending.kind === 'cut-off' || ending.kind === 'refused' || step.step.type === 'failure';
  const files = isFailure ? undefined : ended?.files;
  const outcome = { change, notice, files, base: started?.teamHead };
  // On the file board, an outcome without documents is one commit, which the claim's write can join.
  const isOneCommit = setup.board.isAtomic && Object.keys(files ?? {}).length === 0;
  const joined = isOneCommit && (await claim.commitWith(outcome, () => setup.board.apply(change)));
  const counts = joined === 'applied' || (await claim.commitTo(outcome));
  // From here on, a replay goes by the claim.
  folder.assignment.remove();
  if (!counts) return `${about} lost its claim, so its outcome does not count`;

  if (joined === 'applied' && notice !== undefined) await setup.human.tell(notice);
  const isApplied = joined === 'applied' || (await applyOutcome(setup, outcome));
  if (isApplied && files) await new Drafts(setup.workspaceDir, job).discard(files);
  return isApplied ? step.summary : `${about}: a person's change wins, so its outcome is dropped`;
}

/** What the process made of an attempt, in one word. */
function outcomeOf({ step }: PlannedStep, { kind }: HatEnding): string {
  if (kind === 'cut-off') return 'interrupted';
  if (step.type === 'outcome') return step.outcome;
  if (step.type === 'question') return 'blocked';
  return kind === 'check-failed' ? kind : 'failed';
}

/** `failure` says what could not go on the issue's branch, and where that is. */
async function pushWork(
  { claim, code }: Delivery,
  { job, branchBase: base, takenBack }: Work,
): Promise<{
  failure?: string | undefined;
  needsPerson?: boolean | undefined;
  rescuedTo?: string;
}> {
  const { commit: work, strays = [], refusal } = takenBack ?? {};
  if (!code || !base) return {};
  const reasons = [refusal];
  for (const { commit, problem } of strays) {
    reasons.push(
      `${problem}. That work is kept on ${await code.rescue.save(job.issue.number, commit)}`,
    );
  }
  const failure = (): string | undefined => reasons.filter(Boolean).join('. ') || undefined;
  if (work === undefined) return { failure: failure() };
  // A renewal just before the push proves the claim, and leaves it time to live.
  const isOurs = await claim.renew({ isRunning: false }).catch(async (error: unknown) => {
    // This machine may be gone before the home is back.
    await code.rescue.save(job.issue.number, work);
    throw error;
  });
  if (!isOurs) return { rescuedTo: await code.rescue.save(job.issue.number, work) };
  const { reason, needsPerson } = (await code.deliver(job.issue, base, work)) ?? {};
  reasons.unshift(reason);
  return { failure: failure(), needsPerson };
}
