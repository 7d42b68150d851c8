import { meetsStrangersCode } from '../../process/branch-review.js';
import { evidenceLines, listItems, warningItems } from '../../process/evidence-lines.js';
import { evidenceOf } from '../../process/evidence.js';
import type { Job, Merge, MergeResult, PlannedStep, Proof } from '../../process/next.js';
import { positionOf } from '../../process/position.js';
import { reviewsCode } from '../../process/test-steps.js';
import {
  changesRequested,
  closingOf,
  mergedByHand,
  mergeOfPull,
} from '../../process/pull-request.js';
import { noteRival } from '../../process/rival-pull.js';
import { feedbackFor } from '../../process/threads.js';
import type { View } from '../../process/view.js';
import { targetOf } from '../branches.js';
import type { Codebase } from '../codebase.js';
import type { Projects } from '../projects.js';
import { proveSigning } from '../signing.js';
import { changeForReviewer, codeFacts, proofDue, proofFacts } from './gather.js';
import { lookUpCi } from './look-up-ci.js';
import { baseOfReview, withTheirBranch } from './their-branch.js';

/** A job with what its pull request and git add to it, the step that makes it needless, or the proof that it waits for. */
export async function beforeHat(
  projects: Projects,
  view: View,
  job: Job,
): Promise<Job | PlannedStep | Proof> {
  const { issue } = job;
  const code = job.code && projects.codeOf(job.project);
  const position = positionOf(view, issue);
  if (position?.status.reviews_branch) {
    const ready = await withTheirBranch(code, position, job);
    return (code && ready.type === 'job' && (await proofOfTheirs(code, view, ready))) || ready;
  }
  const rivals = (await projects.codeOf(job.project)?.pulls.rivalsOf(issue, view.approvers)) ?? [];
  const held = position && noteRival(position, rivals);
  if (held) return held;
  const isReviewer = reviewsCode(view.process, job);
  if (!code || !position || !(isReviewer || code.pulls.forge.hasPulls || code.repo.signs))
    return job;
  const branches = await code.branchesFor(issue, job);
  if (job.code === 'write')
    await proveSigning(projects.setup, { forge: code.pulls.forge, branch: branches.main.branch });
  const [tip, base] = [branches.of(issue.number), targetOf(branches, job.parent)];
  const hasBegun = position.history.some(({ member }) => member !== undefined);
  const { pull } = tip || hasBegun ? await code.pulls.read(issue, base.branch, tip) : {};
  const finished = mergedByHand(position, mergeOfPull(pull));
  if (finished) return finished;

  const threads = pull ? await code.pulls.answeredThreads(issue, pull) : [];
  const feedback = pull && feedbackFor(job, pull, threads, view.approvers);
  if (!isReviewer || !tip) return { ...job, feedback };
  const work = { process: view.process, issue, children: [], tip, base };
  const proved = await proofFacts(code, work);
  const due = proofDue(code, work, proved);
  if (due) return due;
  const facts = { ...(await codeFacts(code, work, proved)), documents: [], children: [] };
  const change = await changeForReviewer(code, facts);
  // A draft's CI may start or end only later, which is no fault of the work's.
  const ci = await lookUpCi(code, { tip, base, pull });
  const ended = ci?.jobs.filter(({ state }) => state !== 'running') ?? [];
  const soFar = ci && { ...ci, jobs: ended, isExpected: false, missing: [] };
  const evidence = evidenceOf(position, facts, soFar);
  const lines = evidenceLines(
    evidence.filter(({ type }) => type !== 'probes' || !change.unnoticed),
  );
  return {
    ...job,
    feedback,
    ...change,
    facts: [...warningItems(lines), ...listItems(lines.facts)].join('\n'),
  };
}

/** A stranger's code is proved in its hat's job, which alone is sure to be confined. */
async function proofOfTheirs(code: Codebase, view: View, job: Job): Promise<Proof | undefined> {
  const { issue, reviewed } = job;
  if (!reviewed || meetsStrangersCode(job)) return undefined;
  const { start: tip, base } = await baseOfReview(code.repo, issue.number, reviewed);
  const work = { process: view.process, issue, children: [], tip, base };
  return proofDue(code, work, await proofFacts(code, work));
}

/** A child of an epic meets no gate, but what a person has done on its pull request holds. */
export async function beforeMergeIntoParent(
  projects: Projects,
  view: View,
  { issue, project }: Merge,
): Promise<PlannedStep | MergeResult | undefined> {
  const code = projects.codeOf(project);
  const position = positionOf(view, issue);
  await code?.clearBranchName(issue, issue.parent);
  if (!code?.pulls.forge.hasPulls || !position) return undefined;
  const branches = await code.repo.branches();
  const base = targetOf(branches, issue.parent);
  const { pull } = await code.pulls.read(issue, base.branch, branches.of(issue.number));
  if (!pull) return undefined;
  await code.pulls.answeredThreads(issue, pull);
  const step = mergedByHand(position, mergeOfPull(pull)) ?? changesRequested(position, pull);
  if (step || closingOf(pull) === undefined) return step;
  const reason =
    'its pull request was closed. Reopen that to have it merged, or close this issue to drop it';
  return { kind: 'waiting', reason, url: pull.url };
}
