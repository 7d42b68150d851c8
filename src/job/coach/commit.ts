import type { Issue } from '../../board/board.js';
import { type Entry, historyOf, lastOf } from '../../history/history.js';
import type { Decision } from '../../history/proposal.js';
import { requestId } from '../../history/step.js';
import { reportVersion } from '../../process/gate.js';
import { quoted, quotedList } from '../../process/markdown.js';
import type { PlannedStep } from '../../process/next.js';
import { kindOf, targetOf } from '../../process/process.js';
import { step as makeStep, stepToError } from '../../process/step.js';
import { authorOf } from '../../project/author.js';
import { HostError, UserError } from '../../support/errors.js';
import { own } from '../../support/own.js';
import { changeLessons, lessonsAt, madeChange, wouldLeak } from '../../team/lessons/store.js';
import type { ProcessSetup } from '../../workspace/setup.js';
import { applyOutcome } from '../outcomes.js';
import { tellIssue } from '../tell-issue.js';
import { IS_PRIVATE, versionOfLesson } from './gather.js';

const IN_FORCE =
  "The changes were committed while their approval stood, so they are in force. Take a lesson back with 'botminter lessons remove ID'.";

/**
 * Commits the lessons that a step approves, before that step is on the board. After a kill the
 * same step is planned again, and commits nothing. Returns the step to take.
 */
export async function commitApproved(
  setup: ProcessSetup,
  planned: PlannedStep,
): Promise<PlannedStep> {
  const { issue, step, change } = planned;
  if (step.type !== 'verdict' || step.outcome !== 'approved')
    return (await overtakenApproval(setup, issue)) ?? planned;
  const history = historyOf(issue);
  const report = history.findLast((it) => it.lessons && reportVersion(it) === step.report);
  if (!report?.lessons) return planned;

  const { clone, process, teamConfig } = setup;
  const { changes } = report.lessons;
  const { lessons } = await lessonsAt(clone.objects, await clone.refresh());
  const shown = changes.flatMap(({ remove }) => remove);
  // Nobody has agreed to lose a text that they were not shown.
  const edited = lessons
    .filter((now) => shown.some((it) => it.id === now.id && it.version !== versionOfLesson(now)))
    .map(({ id }) => id);
  const origin = { source: issue.url ?? `#${issue.number}`, by: step.decision.by };
  try {
    // The team repo may have been opened since the hat ran.
    if (await wouldLeak(clone, [issue.url, own(teamConfig.projects, step.project)?.url]))
      throw new UserError(`Nothing is published, as ${IS_PRIVATE}.`);
    await changeLessons(clone, {
      add: changes.flatMap(({ add }) => (add ? { ...add, ...origin } : [])),
      remove: shown.map(({ id }) => id).filter((id) => !edited.includes(id)),
      once: nameOf(issue, report),
      approvedBy: step.decision.by,
      author: authorOf(setup),
    });
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof HostError) throw error;
    const note = { type: 'placed', from: step.from, to: step.from } as const;
    const subject = { process, issue, history, project: step.project };
    return stepToError(subject, { note, body: 'No lesson has changed.' }, error.message);
  }
  const kept = edited.length > 0 ? ` Edited since, and so kept: ${quotedList(edited)}.` : '';
  const comments = change.comments.map((comment) => ({
    ...comment,
    body: comment.body.replace(/^.*/, (line) => `${line} The changes are committed.${kept}`),
  }));
  return { ...planned, change: { ...change, comments } };
}

/** For a claim that was abandoned. By now the approval may be deleted, so that no step is due. */
export async function reportLeftLessons(setup: ProcessSetup, number: number): Promise<void> {
  const issue = await setup.board.issue(number);
  if (!issue || !(await unreportedChange(setup, issue))) return;
  const verdict = await overtakenApproval(setup, issue);
  // Where a person has closed or moved the issue, it stays.
  if (!verdict || !(await applyOutcome(setup, verdict))) await tellIssue(setup, number, IN_FORCE);
}

/** A proposal that the home has committed, and whose approval is not on the issue. */
async function unreportedChange(
  { clone }: ProcessSetup,
  issue: Issue,
): Promise<{ report: Entry; request: Entry; by: string | undefined } | undefined> {
  const history = historyOf(issue);
  const report = history.findLast(({ lessons }) => lessons);
  if (!report) return undefined;
  const since = history.filter(({ index }) => index > report.index);
  const request = lastOf(since, 'request');
  if (!request || since.some(({ decision }) => decision?.verdict === 'approved')) return undefined;
  const made = await madeChange(clone, await clone.refresh(), nameOf(issue, report));
  return made && { report, request, by: made.approvedBy };
}

/** The verdict of a member that was killed after its commit. As with a merge, no later reply undoes that. */
async function overtakenApproval(
  setup: ProcessSetup,
  issue: Issue,
): Promise<PlannedStep | undefined> {
  const { process } = setup;
  const { status: at = '' } = issue;
  const status = own(process.statuses, at);
  if (!status?.gate?.reviews || issue.state === 'closed') return undefined;
  const made = await unreportedChange(setup, issue);
  if (made?.request.from !== at) return undefined;

  const { report, request, by } = made;
  const outcome = 'approved';
  const decision: Decision = { request: requestId(request), verdict: outcome, by };
  const to = targetOf(status, outcome, kindOf(process, issue));
  return makeStep(
    { process, issue, history: historyOf(issue), project: request.project },
    {
      note: {
        ...{ type: 'verdict', from: at, to, outcome, report: reportVersion(report) },
        decision,
      },
      signedAt: at,
      body: `Approved${by ? ` by ${quoted(by)}` : ''}. ${IN_FORCE}`,
      notice: `was approved. ${IN_FORCE}`,
    },
  );
}

function nameOf(issue: Issue, { n, comment }: Entry): string {
  return `proposal ${issue.number} ${n} ${comment.createdAt}`;
}
