import type { MergedBlocker } from '../../process/next.js';
import { type BranchBase, issueBranch, type ProjectRepo, type Tip } from './project-repo.js';

/** A blocker, with the branch that its code is on. */
interface Source extends MergedBlocker {
  tip: Tip;
}

/**
 * Merges the code of a job's blockers into the branches that lack it. An epic's branch comes first,
 * so that a story's diff shows only its own work. What conflicts is left to the hat, as `unmerged`.
 * The result is `raced` if somebody pushed meanwhile.
 */
export async function withBlockersCode(
  repo: ProjectRepo,
  parent: number | undefined,
  from: BranchBase,
  sources: readonly Source[],
): Promise<BranchBase | 'raced'> {
  let { start, base } = from;
  const unmerged: NonNullable<BranchBase['unmerged']> = [];
  for (const source of sources) {
    // Of a merge that a person made, all that is known is that the branch has it by now.
    const isKnown = source.commit && (await repo.contains(source.tip.commit, source.commit));
    const needed = (isKnown && source.commit) || source.tip.commit;
    if (await repo.contains(start.commit, needed)) continue;
    const message = (tip: Tip): string =>
      `Merge the code of issue ${source.issue} into ${tip.branch}`;

    const isEpic = parent !== undefined && base.branch === issueBranch(parent);
    const newBase = isEpic ? await advance(repo, base, needed, message(base)) : undefined;
    if (newBase === 'raced') return newBase;
    base = newBase ?? base;
    const commit = (await repo.contains(base.commit, needed)) ? base.commit : needed;
    const newStart = await advance(repo, start, commit, message(start));
    if (newStart === 'raced') return newStart;
    if (newStart) start = newStart;
    else unmerged.push({ issue: source.issue, commit });
  }
  return { start, base, ...(unmerged.length > 0 && { unmerged }) };
}

/** The branch with `commit` merged in and pushed. Undefined on a conflict or a refusal. */
async function advance(
  repo: ProjectRepo,
  tip: Tip,
  commit: string,
  message: string,
): Promise<Tip | 'raced' | undefined> {
  if (await repo.contains(tip.commit, commit)) return tip;
  let merged = commit;
  if (!(await repo.contains(commit, tip.commit))) {
    const { tree, conflicts } = await repo.mergeTree(tip.commit, commit);
    if (conflicts) return undefined;
    merged = await repo.commitTree(tree, [tip.commit, commit], message);
  }
  const { kind } = await repo.push(merged, tip.branch);
  if (kind === 'refused') return undefined;
  return kind === 'behind' ? 'raced' : { branch: tip.branch, commit: merged };
}
