import { concludeJob } from '../process/conclude.js';
import { recordFile } from '../run/run-store.js';
import { UserError } from '../support/errors.js';
import { takeStep } from './steps.js';
import type { Assignment } from './assignment.js';
import { checkWork } from './check-work.js';
import { Drafts } from './drafts.js';
import { failureLog } from './failure-log.js';
import { hatEnding, runSummary, withFailure } from './hat-ending.js';
import type { JobContext } from './job-context.js';
import { applyOutcome } from './outcomes.js';
import { setUpCode } from './set-up-code.js';
import { CUT_OFF, handOutHat, recoverRun, runJobAgent } from './job-agent.js';

/**
 * One hat on one claimed issue, from an empty folder to the board. Each stage is saved in
 * `assignment` and can be repeated, so after a kill or an error this goes on where it was.
 * Returns a line for the log, unless the job is now in a person's hands.
 */
export async function runJob(
  context: JobContext,
  assignment: Assignment,
): Promise<string | undefined> {
  try {
    return await runStages(context, assignment);
  } catch (error) {
    await context.claim.pushRunningFlag();
    // The next try may never come on this machine.
    const { commit, strays = [] } = assignment.takenBack ?? {};
    for (const work of [commit, ...strays.map((stray) => stray.commit)]) {
      if (work !== undefined)
        await context.code?.rescue.saveAfterError(assignment.job.issue.number, work);
    }
    throw error;
  }
}

async function runStages(context: JobContext, assignment: Assignment): Promise<string | undefined> {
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
    const started = await folder.layOut(job, start.head);
    const log = await failureLog(context, job, base);
    const { view, runner } = start;
    const setUp = await setUpCode(context, view, job, base);
    if ('step' in setUp) {
      const projects = { codeOf: () => context.code };
      const isTaken = await takeStep({ ...context, projects }, setUp.step, claim);
      return release(isTaken ? setUp.step.summary : `${about} was called off`);
    }
    const parts = [...setUp.parts, ...log];
    if ('handOut' in runner) {
      const handout = await handOutHat(context, job, view, base);
      save({ branchBase: base, started: { ...started, isByHand: true } });
      runner.handOut(handout);
      return undefined;
    }
    assignment.branchBase = base;
    started.isOnRalph = runner.engine === 'ralph';
    const begin = (runId: string): void => save({ started: { ...started, runId } });
    save({
      ran: await runJobAgent(context, assignment, { view, ...runner, parts, started, begin }),
    });
  }
  const { started, branchBase: base } = assignment;
  if (!started) return release(`${about} was interrupted`);
  if (!assignment.ran && !assignment.ended) save({ ran: await recoverRun(context, job, started) });

  if (!assignment.takenBack) {
    await folder.takeBackFiles();
    const writes = code && base && job.code === 'write';
    const takenBack = writes ? await code.collect(folder.checkout(code), job, base) : {};
    completeRecord(context, assignment, takenBack.commit);
    save({ takenBack });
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
  const refusal = pushed.failure ? `. ${pushed.failure}` : '';
  if (context.cancel.aborted) {
    const isPushed = base && assignment.takenBack?.commit !== undefined && !pushed.failure;
    const kept = isPushed ? `. Its work is on ${base.start.branch}` : '';
    return release(`${about}: a person's change wins, so its hat is ended${kept}${refusal}`);
  }
  if (!ended) return release(`${about} was interrupted${refusal}`);

  const attempt = withFailure(ended, pushed);
  const step = concludeJob(setup.process, job, setup.member, attempt, runSummary(assignment));
  const isFailure =
    attempt.kind === 'cut-off' ||
    attempt.kind === 'refused' ||
    step.change.comments[0]?.note?.type === 'failure';
  const files = isFailure ? undefined : written;
  const { change, notice } = step;
  const outcome = { change, notice, files, base: assignment.started?.teamHead };
  // On the file board, an outcome without documents is one commit, which the claim's write can join.
  const isOneCommit = setup.teamConfig.board === 'files' && Object.keys(files ?? {}).length === 0;
  const joined = isOneCommit && (await claim.commitWith(outcome, () => setup.board.apply(change)));
  const counts = joined === 'applied' || (await claim.commitTo(outcome));
  folder.assignment.remove();
  if (!counts) return `${about} lost its claim, so its outcome does not count`;

  if (joined === 'applied' && notice !== undefined) await setup.human.tell(notice);
  const isApplied = joined === 'applied' || (await applyOutcome(setup, outcome));
  if (isApplied && files) await new Drafts(setup.workspaceDir, job).discard(files);
  return release(
    isApplied ? step.summary : `${about}: a person's change wins, so its outcome is dropped`,
  );
}

/** Adds to a run's record what the run itself could not know. */
function completeRecord(
  { setup }: JobContext,
  { ran }: Assignment,
  commit: string | undefined,
): void {
  const record = ran?.records[0];
  if (!record) return;
  if (record.commits) record.commits.after = commit ?? record.commits.before;
  if (!record.ending) Object.assign(record, CUT_OFF);
  recordFile(setup.workspaceDir, record.id).write(record);
}

/** `failure` says what could not go on the issue's branch, and where that is. */
async function pushWork(
  { claim, code }: JobContext,
  { job, branchBase: base, takenBack }: Assignment,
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
