import { concludeJob, type HatEnding } from '../../process/conclude.js';
import { recordFile } from '../../run/run-store.js';
import { UserError } from '../../support/errors.js';
import type { Assignment } from './assignment.js';
import { checkWork } from './check-work.js';
import { Drafts } from './drafts.js';
import { hatEnding, runSummary } from './hat-ending.js';
import type { JobContext } from './job-context.js';
import { applyOutcome } from './outcomes.js';
import { handOutHat, leftBehind, wearHat } from './wear-hat.js';

/**
 * One hat on one claimed issue, from an empty folder to the board. Each stage is saved in
 * `assignment` and can be repeated, so after a kill or an error this goes on where it was.
 * Returns a line for the log, unless the job is now in a person's hands.
 */
export async function runJob(
  context: JobContext,
  assignment: Assignment,
): Promise<string | undefined> {
  const { setup, folder, claim, code, start } = context;
  const { job } = assignment;
  const about = `#${job.issue.number} ${job.hat}`;
  const save = (stage: Partial<Assignment>): void =>
    folder.assignment.write(Object.assign(assignment, stage));
  const release = async (line: string): Promise<string> => {
    await claim.release();
    folder.assignment.remove();
    return line;
  };

  if (start) {
    const base = await code?.branchBase(job);
    const started = await folder.layOut(job, start.head, code && base && { code, base });
    const { view, wearer } = start;
    if ('handOut' in wearer) {
      const handout = await handOutHat(context, job, view, base);
      save({ footing: base, started: { ...started, isByHand: true } });
      return void wearer.handOut(handout);
    }
    assignment.footing = base;
    const begin = (runId: string): void => save({ started: { ...started, runId } });
    save({ ran: await wearHat(context, assignment, { view, ...wearer, started, begin }) });
  }
  const { started, footing: base } = assignment;
  if (!started) return release(`${about} was interrupted`);
  if (!assignment.ran && !assignment.ended) save({ ran: await leftBehind(context, job, started) });

  if (!assignment.takenBack) {
    await folder.takeBackFiles();
    const writes = code && base && job.code === 'write';
    const commit = writes ? await code.collect(folder.checkout(code), job, base) : undefined;
    noteCommit(context, assignment, commit);
    save({ takenBack: { commit } });
  }

  if (!assignment.ended) {
    const result = await checkWork(context, assignment);
    if (!result) {
      await pushWork(context, assignment);
      throw new UserError('Stopped before the checks had finished. The outcome is kept.');
    }
    await folder.takeBackDocuments(assignment, async (documents) => {
      const attempt = await hatEnding(context, assignment, result, documents);
      await new Drafts(setup.workspaceDir, job).keep(documents.files);
      save({
        started: { ...started, teamHead: documents.base },
        ended: { attempt, files: documents.files },
      });
    });
  }

  const pushed = await pushWork(context, assignment);
  if (pushed.rescuedTo) {
    return release(`${about} lost its claim; its work is on ${pushed.rescuedTo}`);
  }
  const { attempt: ended, files: written } = assignment.ended ?? {};
  const refusal = pushed.failure ? `. ${pushed.failure.reason}` : '';
  if (context.cancel.aborted) {
    return release(`${about}: a person's change wins, so its hat is ended${refusal}`);
  }
  if (!ended) return release(`${about} was interrupted${refusal}`);

  const attempt = pushed.failure ?? ended;
  const step = concludeJob(setup.process, job, setup.member, attempt, runSummary(assignment));
  const isFailure = attempt.kind === 'cut-off' || step.change.comments[0]?.note?.type === 'failure';
  const files = isFailure ? undefined : written;
  const { change, notice } = step;
  const outcome = { change, notice, files, base: assignment.started?.teamHead };
  const counts = await claim.commitTo(outcome);
  folder.assignment.remove();
  if (!counts) return `${about} lost its claim, so its outcome does not count`;

  const isApplied = await applyOutcome(setup, outcome);
  if (isApplied && files) await new Drafts(setup.workspaceDir, job).discard(files);
  return release(
    isApplied ? step.summary : `${about}: a person's change wins, so its outcome is dropped`,
  );
}

function noteCommit({ setup }: JobContext, { ran }: Assignment, commit: string | undefined): void {
  const record = ran?.records[0];
  if (!record?.commits) return;
  record.commits.after = commit ?? record.commits.before;
  recordFile(setup.workspaceDir, record.id).write(record);
}

async function pushWork(
  { claim, code }: JobContext,
  { job, footing: base, takenBack }: Assignment,
): Promise<{ failure?: HatEnding & { kind: 'failed' }; rescuedTo?: string }> {
  const work = takenBack?.commit;
  if (!code || !base || work === undefined) return {};
  // A renewal just before the push proves the claim, and leaves it a whole timeout to live.
  const isOurs = await claim.renew({ isRunning: false }).catch(async (error: unknown) => {
    // This machine may be gone before the home is back.
    await code.rescue(job.issue.number, work);
    throw error;
  });
  if (!isOurs) return { rescuedTo: await code.rescue(job.issue.number, work) };
  const reason = await code.deliver(job.issue, base, work);
  return reason === undefined ? {} : { failure: { kind: 'failed', reason } };
}
