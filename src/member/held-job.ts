import { isAsExpected } from '../board/change.js';
import { contentHash } from '../board/content-hash.js';
import { historyOf, lastOf } from '../history/history.js';
import { type Assignment, Progress } from '../job/assignment.js';
import type { HeldClaim } from '../job/held-claim.js';
import type { FirstStart, Handout, JobFolder } from '../job/job-context.js';
import { runJob } from '../job/job.js';
import { jobFolderNumbers, OwnFolder } from '../job/own-folder.js';
import type { Steering } from '../job/steering.js';
import { WorkspaceFolder } from '../job/workspace-folder.js';
import type { BaseCheck, GateCheck, Job, Merge, Proof } from '../process/next.js';
import { isInForce } from '../process/rules.js';
import { steersSince } from '../process/steer.js';
import { takenOver } from '../process/taken.js';
import type { View } from '../process/view.js';
import { type Context, muted } from '../support/context.js';
import { onUserError } from '../support/errors.js';
import { saveBoardSnapshot } from '../workspace/board-snapshot.js';
import type { TeamSync } from '../workspace/team-sync.js';
import type { Services } from './services.js';
import type { RunningMember } from './shift/running-member.js';
import { answerComments } from './tell-hat.js';

/** A job that has a claim and a folder. It may be waiting to be taken up again. */
export interface HeldJob {
  work: Job | Merge | GateCheck | Proof | BaseCheck;
  folder: JobFolder;
  /** A hat's job has these two, and can be taken up again from them. */
  claimState?: Assignment['claimState'];
  progress?: Progress;
  /** Only while its agent can be given new words. */
  steering?: Steering | undefined;
  run?: { since: string; began: number; cancel: AbortController; done: Promise<void> };
  /** After an error, until the next try. Its claim lives on, so that nobody pays for it again. */
  stuck?: { claim: HeldClaim; isOnBoard: boolean };
}

export interface HatJob {
  folder: JobFolder;
  progress: Progress;
  claim: HeldClaim;
  cancel: AbortSignal;
  start: FirstStart | undefined;
}

export function heldJob(
  folder: JobFolder,
  { claimState, ...work }: Assignment,
): HeldJob & { progress: Progress } {
  const progress = new Progress(work, (now) => folder.assignment.write({ claimState, ...now }));
  return { work: work.job, folder, claimState, progress };
}

/** The jobs that an earlier process has left in the member's folders. */
export async function leftJobs(ctx: Context, sync: TeamSync): Promise<HeldJob[]> {
  const numbers = await jobFolderNumbers(sync.workspace.dir);
  const own = numbers.map((number) => new OwnFolder(ctx, sync, number));
  const jobs: HeldJob[] = [];
  for (const folder of [new WorkspaceFolder(ctx, sync), ...own]) {
    const assignment = await folder.assignment.read();
    if (assignment) jobs.push(heldJob(folder, assignment));
  }
  return jobs;
}

/** Outside a shift there is no `member`. */
export function runHatJob(
  { setup, projects, planner }: Services,
  member: RunningMember | undefined,
  given: HatJob,
): Promise<string | Handout> {
  const { job } = given.progress.work;
  const code = job.code && projects.codeOf(job.project);
  if (given.start && job.code === 'write' && !code) {
    setup.ctx.report.warn(
      `#${job.issue.number} has no project with a URL, so ${job.hat} has no code to work on. Connect one with 'add-project'.`,
    );
  }
  const context = {
    ...given,
    code,
    setup: setup.memberConfig.slots > 1 ? withIssuePrefix(setup, job.issue.number) : setup,
    isOutOfTime: () => member?.isOutOfTime ?? false,
    fail: (message: string) => member?.fail(message),
  };
  return runJob(context, planner);
}

/**
 * Ends a running job whose issue a person has closed, moved, edited or taken over. Any other gets
 * the new board, and its steers.
 */
export async function followBoard(
  { setup }: Services,
  view: View,
  { work, folder, progress, steering, run }: HeldJob,
): Promise<void> {
  const { job, started, ran, ended } = progress?.work ?? {};
  // Once it has ended, the board itself refuses an outcome that a person has overtaken.
  if (!run || ended) return;
  const { number, status } = work.issue;
  const expected = { status, contentHash: contentHash(work.issue) };
  const listed = view.open.get(number);
  // A merge keeps the config that it began with, and its rule may have been taken back since.
  const request =
    work.type === 'merge' && work.approval?.rule && lastOf(historyOf(work.issue), 'request');
  if (request && !isInForce(view.rules, request.rule)) {
    run.cancel.abort();
    return;
  }
  if (listed && isAsExpected(listed, { expected })) {
    if (work.type !== 'base-check' && takenOver(view, listed)) {
      run.cancel.abort();
      return;
    }
    if (job && !ran) {
      const { own, above } = steersSince(view, job);
      // Where ralph runs the agent, its work is pushed and the hat starts anew.
      if (own.length + above.length > 0) {
        if (steering) steering.offer(view);
        else if (started?.isOnRalph) run.cancel.abort();
      }
    }
    if (job && !started?.isByHand) await answerComments(setup, view, job, { isAtWork: !ran });
    // Until its hat starts, the folder is still being laid out.
    if (started && !ran) await saveBoardSnapshot(folder.dir, view.snapshot, view.approvers);
    return;
  }
  // A list can lag, so the issue itself decides. One that is off the list has left the intake.
  const issue = await setup.board.issue(number).catch(onUserError(() => 'unread' as const));
  // An issue that cannot be read just now has not been changed.
  if (issue === 'unread') return;
  if (!listed || !issue || !isAsExpected(issue, { expected })) run.cancel.abort();
}

/** Where agents print side by side, each line says whose it is. */
function withIssuePrefix(setup: Services['setup'], issue: number): Services['setup'] {
  const { report } = setup.ctx;
  const output = (text: string): void => report.output(text.replace(/^(?=.)/gm, `#${issue} | `));
  return { ...setup, ctx: { ...setup.ctx, report: { ...muted(report), output } } };
}
