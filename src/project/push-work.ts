import type { Issue } from '../board/board.js';
import { pushRefusalIn } from '../hosts/push-refusal.js';
import type { CodeNews } from '../process/code-news.js';
import type { Release } from '../process/next.js';
import { UserError } from '../support/errors.js';
import { maskedData, maskOf } from '../support/mask.js';
import { listed } from '../support/text.js';
import { type BranchBase, issueOf, type Tip } from './branches.js';
import { type Codebase, MAX_RACES } from './codebase.js';
import { ciChanges } from './ci-files.js';
import { fetchHeld, holdWork } from './held-work.js';
import type { HandBack } from './hand-back.js';
import { mergeKeepingBoth } from './keep-both.js';
import type { ProjectRepo } from './project-repo.js';
import { hatCanFix } from './push-refusal.js';
import { placeWork } from './replay.js';

/** What became of a hat's code. */
export interface Pushed extends CodeNews {
  /** What could not go on the issue's branch, and where that is. */
  failure?: string | undefined;
  /** Another hat would meet the same. */
  needsPerson?: boolean | undefined;
  /** Where the work is, if the claim was lost. */
  rescuedTo?: string;
  /** Set if a person rewrote the branch meanwhile: where the hat's commits begin and end now. */
  replayed?: { before: string; after: string } | undefined;
}

/** Puts all that a hat handed back on a server. `isOurs` proves the claim just before the push. */
export async function pushWork(
  code: Codebase,
  issue: Issue,
  from: BranchBase,
  { commit: work, strays = [], refusal, ignored: files, envFiles }: HandBack,
  isOurs: () => Promise<boolean>,
): Promise<Pushed> {
  const save = (commit: string): Promise<string> => code.rescue.save(issue.number, from, commit);
  const reasons = [refusal];
  for (const { commit, problem } of strays) {
    reasons.push(`${problem}. That work is kept on ${await save(commit)}`);
  }
  let pushed: Pushed = {};
  if (work !== undefined) {
    const mayPush = await isOurs().catch(async (error: unknown) => {
      // This machine may be gone before the home is back.
      await save(work);
      throw error;
    });
    pushed = mayPush
      ? await pushToBranch(code, issue, from, work)
      : { rescuedTo: await save(work) };
  }
  const ignored = files && { paths: files.paths, place: await save(files.commit) };
  const failure = [pushed.failure, ...reasons].filter(Boolean).join('. ') || undefined;
  // They name the hat's files.
  return maskedData({ ...pushed, failure, ignored, envFiles }, maskOf(code.repo.ctx.env).strict);
}

/** Pushes held work whose change to CI's own files an approver has approved. */
export async function pushApproved(
  code: Codebase,
  issue: Issue,
  release: Release,
): Promise<Pushed> {
  const from = await fetchHeld(code, await code.repo.branches(), issue.number, release);
  if (!from) return { failure: 'The work cannot be found any more' };
  return pushToBranch(code, issue, from, release.commit, { isApproved: true });
}

/** Every push is a fast-forward from the tip that was last seen, so none undoes a person's. */
async function pushToBranch(
  code: Codebase,
  issue: Issue,
  given: BranchBase,
  made: string,
  { isApproved = false } = {},
): Promise<Pushed> {
  const { repo, rescue } = code;
  const { branch } = given.start;
  let [from, work, commit] = [given, made, made];
  let tip = from.start.isNew ? undefined : from.start.commit;
  let news: Pushed = {};
  const fail = async (reason: string, refusal?: string): Promise<Pushed> => ({
    ...news,
    failure: `${reason}. The work is kept on ${await rescue.save(issue.number, from, work, refusal)}`,
  });
  const objection = await rescue.whyNotPushed(work);
  if (objection) return fail(objection);
  const paths = isApproved ? [] : await ciChanges(repo, from, work);

  // No lease tells a story's first push that its epic's branch has been rewritten.
  const looksFirst =
    tip === undefined && !from.base.isNew && issueOf(from.base.branch) !== undefined;

  for (let races = 0; races < MAX_RACES; races++) {
    const pushed =
      paths.length > 0
        ? undefined
        : looksFirst && races === 0
          ? ({ kind: 'behind' } as const)
          : await repo.push(commit, branch, tip ?? '');
    if (pushed?.kind === 'refused') {
      const { reason, isJammed } = pushed;
      if (isJammed) {
        const place = await rescue.save(issue.number, from, work);
        throw new UserError(
          `The project's server cannot move ${branch}: ${reason}. Put that right there, and the push is tried again. The work is kept on ${place}.`,
        );
      }
      const updated =
        pushRefusalIn(reason) === 'workflows' && (await withMain(repo, commit, from.start));
      if (updated) {
        commit = updated;
        continue;
      }
      const needsPerson = !hatCanFix(reason);
      // A rule may hold for the issue's branch alone, and this machine may be gone by the reply.
      const refusal = needsPerson ? undefined : reason;
      return { ...(await fail(`The server refused the push: ${reason}`, refusal)), needsPerson };
    }
    if (pushed?.kind !== 'pushed') {
      const placed = await placeWork(repo, issue.number, given, made);
      [from, work, tip] = [placed.from, placed.commit, placed.tip?.commit];
      const replayed = work === made ? undefined : { before: from.start.commit, after: work };
      news = { replayed, dropped: placed.dropped };
      if (placed.conflicts.length > 0)
        return fail(
          `Somebody rewrote ${branch} meanwhile, and ${listed(placed.conflicts)} conflict`,
        );
      if (work === from.start.commit) return news;
      if (!pushed)
        return { ...news, held: await holdWork(code, issue, from, { commit: work, paths }) };
      commit = work;
      if (tip === undefined || (tip !== work && (await repo.contains(work, tip)))) continue;
      if (!(await repo.contains(tip, work))) {
        const { tree, conflicts } = await repo.mergeTree(tip, work);
        if (conflicts)
          return fail(`Somebody pushed to ${branch} meanwhile, and ${listed(conflicts)} conflict`);
        commit = await repo.commitTree(tree, [tip, work], `Merge work on ${branch}`);
        continue;
      }
    }
    await rescue.bundles.dropWithin(issue.number, made);
    await code.show(issue, from.base);
    return news;
  }
  throw new UserError(`${branch} keeps changing. The push is tried again.`);
}

/**
 * A token that may not change workflows may push only those that a branch has, which the default
 * branch's old ones no longer are. Undefined if merging that branch in cannot help.
 */
async function withMain(
  repo: ProjectRepo,
  commit: string,
  { branch }: Tip,
): Promise<string | undefined> {
  const { main } = await repo.branches();
  await repo.fetch(main);
  if (await repo.contains(commit, main.commit)) return undefined;
  const { tree, conflicts } = await mergeKeepingBoth(repo, [main.commit, commit], main.commit);
  if (conflicts) return undefined;
  return repo.commitTree(tree, [commit, main.commit], `Merge ${main.branch} into ${branch}`);
}
