// What a person has dropped from an issue's branch stays dropped, from its files and its history.
import type { Issue } from '../board/board.js';
import { historyOf } from '../history/history.js';
import { GitObjects } from '../support/git/objects.js';
import type { BranchBase, Tip } from './branches.js';
import type { ProjectRepo } from './project-repo.js';
import {
  commitLike,
  DELETED,
  differences,
  isDeletion,
  messagesOf,
  type TreeEntry,
  treeWith,
  writeBlob,
} from './trees.js';

/** More commits than this are replayed as one. */
const MAX_COMMITS = 100;

interface Applied {
  tree: string;
  /** Files that the hat changed and the person dropped. They are left out. */
  dropped: string[];
  /** Files that both changed. They hold conflict markers. */
  conflicts: string[];
}

/** A hat's work, and what it now builds on. */
interface Placed extends Omit<Applied, 'tree'> {
  commit: string;
  from: BranchBase;
  /** The issue's branch as it is now, if it is there. */
  tip: Tip | undefined;
}

/** Looks at the issue's branch. If that has lost the hat's start, the hat's own commits move to it. */
export async function placeWork(
  repo: ProjectRepo,
  issue: number,
  from: BranchBase,
  work: string,
): Promise<Placed> {
  const { start, base } = from;
  const branches = await repo.branches();
  const tip = branches.of(issue);
  const onto = tip ?? branches.all.find(({ branch }) => branch === base.branch) ?? branches.main;
  await repo.fetch(onto);
  // A story's first push must not bring back what its epic has lost meanwhile.
  const isOnEpic = onto !== tip && !base.isNew && onto.branch !== branches.main.branch;
  const isIntact =
    (await repo.contains(onto.commit, start.commit)) ||
    (!isOnEpic && (await repo.contains(base.commit, start.commit)));
  if (isIntact) return { commit: work, from, tip, dropped: [], conflicts: [] };
  const moved = { ...from, start: { branch: start.branch, commit: onto.commit } };
  return { ...(await replay(repo, start.commit, work, onto.commit)), from: moved, tip };
}

/** Rescue branches as a hat gets them: without the commits that `start` has lost since they were made. */
export async function withoutDropped(
  repo: ProjectRepo,
  issue: Issue,
  rescued: Tip[],
  start: string,
): Promise<Tip[]> {
  if (rescued.length === 0) return [];
  const starts = new Set(historyOf(issue).flatMap((step) => step.runs?.[0]?.commits?.before ?? []));
  const tips: Tip[] = [];
  for (const { branch, commit } of rescued) {
    const line = await repo.git.run(['rev-list', '--first-parent', commit, '--not', start]);
    const lost = line.split('\n').find((each) => starts.has(each));
    if (lost === commit) continue;
    tips.push({ branch, commit: lost ? (await replay(repo, lost, commit, start)).commit : commit });
  }
  return tips;
}

/** What `work` adds to `start`, as commits on `onto`. Repeating it on its result adds nothing. */
export async function replay(
  repo: ProjectRepo,
  start: string,
  work: string,
  onto: string,
): Promise<Omit<Placed, 'from' | 'tip'>> {
  const { git } = repo;
  const { tree, ...faults } = await apply(repo, start, work, onto);
  if (tree === (await repo.treeOf(onto))) return { commit: onto, ...faults };
  const each = faults.conflicts.length === 0 && (await oneByOne(repo, start, work, onto));
  if (each && (await repo.treeOf(each)) === tree) return { commit: each, ...faults };
  const message = await messagesOf(git, work, [start]);
  return { commit: await commitLike(git, work, { tree, parents: [onto], message }), ...faults };
}

/** A merge becomes a plain commit, since its other side may hold what was dropped. */
async function oneByOne(
  repo: ProjectRepo,
  start: string,
  work: string,
  onto: string,
): Promise<string | undefined> {
  const flags = ['--first-parent', '--reverse', '--parents'];
  const lines = (await repo.git.run(['rev-list', ...flags, work, '--not', start])).split('\n');
  if (lines.length > MAX_COMMITS || lines[0]?.split(' ')[1] !== start) return undefined;
  let tip = onto;
  for (const [commit = '', parent = ''] of lines.map((line) => line.split(' '))) {
    const { tree, conflicts } = await apply(repo, parent, commit, tip);
    if (conflicts.length > 0) return undefined;
    if (tree !== (await repo.treeOf(tip)))
      tip = await commitLike(repo.git, commit, { tree, parents: [tip] });
  }
  return tip;
}

/** The change from `parent` to `commit`, made to the files of `onto`. */
async function apply(
  repo: ProjectRepo,
  parent: string,
  commit: string,
  onto: string,
): Promise<Applied> {
  const { git } = repo;
  // git before 2.40 cannot be told a merge's base, so both sides are given that parent.
  const side = (of: string): Promise<string> =>
    commitLike(git, commit, { tree: `${of}^{tree}`, parents: [parent] });
  const { tree, conflicts: paths } = await repo.mergeTree(await side(onto), await side(commit));
  if (!paths) return { tree, dropped: [], conflicts: [] };

  const lacking = (await differences(git, tree, onto)).filter(isDeletion).map(({ path }) => path);
  const entries = (await differences(git, onto, tree)).filter(({ path }) => paths.includes(path));
  const mended: TreeEntry[] = [];
  for (const entry of entries) {
    const isGone = lacking.includes(entry.path);
    mended.push(
      isGone ? { ...entry, mode: DELETED } : await withoutLines(repo, entry, parent, onto),
    );
  }
  return {
    tree: await treeWith(git, tree, mended),
    dropped: paths.filter((path) => lacking.includes(path)),
    conflicts: paths.filter((path) => !lacking.includes(path)),
  };
}

/** The hat's side of a conflict still has the lines that the person took out. They may be a secret. */
async function withoutLines(
  { git }: ProjectRepo,
  entry: TreeEntry,
  before: string,
  after: string,
): Promise<TreeEntry> {
  const { path, blob } = entry;
  const names = [blob, `${before}:${path}`, `${after}:${path}`];
  const [merged, ...sides] = await new GitObjects(git).readAll(path.includes('\n') ? [] : names);
  if (!merged) return entry;
  const linesOf = (bytes?: Buffer): string[] => bytes?.toString('latin1').split('\n') ?? [];
  const [had, has] = sides.map((bytes) => new Set(linesOf(bytes)));
  const lines = linesOf(merged).filter((line) => !had?.has(line) || has?.has(line));
  return { ...entry, blob: await writeBlob(git, Buffer.from(lines.join('\n'), 'latin1')) };
}
