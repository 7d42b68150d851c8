import { GitObjects } from '../support/git/objects.js';
import { maskOf } from '../support/mask.js';
import type { ProjectRepo } from './project-repo.js';
import {
  commitLike,
  differences,
  isDeletion,
  type TreeEntry,
  treeWith,
  writeBlob,
} from './trees.js';

/** Each costs a few runs of git. The files that are still in doubt after that are left out. */
const MAX_TRIALS = 200;

/** As much of some work as may leave this machine, in one commit. */
export interface Part {
  /** Undefined if that is nothing. */
  commit: string | undefined;
  left: string[];
  /** The files in which a secret is now `***`. */
  masked: string[];
}

interface Limits {
  maxBytes: number;
  /** A server's words. The files that it names are left out. */
  refusal?: string | undefined;
  mayLeave: (commit: string) => Promise<boolean>;
}

export async function keepablePart(
  repo: ProjectRepo,
  start: string,
  work: string,
  { maxBytes, refusal = '', mayLeave }: Limits,
): Promise<Part> {
  const { git } = repo;
  const changed = await differences(git, start, work);
  const named = new Set(refusal.split(/[\s:,'"`()]+/));
  const unnamed = changed.filter(({ path }) => !named.has(path));
  const message = 'Keep what could leave the runner';
  const kept: TreeEntry[] = [];
  const masked: string[] = [];
  let commit: string | undefined;
  let trials = 0;
  const tryWith = async (more: TreeEntry[]): Promise<boolean> => {
    if (++trials > MAX_TRIALS) return false;
    const tree = await treeWith(git, start, [...kept, ...more]);
    const trial = await commitLike(git, work, { tree, parents: [start], message });
    if (!(await mayLeave(trial))) return false;
    for (const entry of more) kept.push(entry);
    commit = trial;
    return true;
  };
  const add = async (entries: TreeEntry[]): Promise<void> => {
    const [first] = entries;
    if (!first || trials > MAX_TRIALS || (await tryWith(entries))) return;
    if (entries.length > 1) {
      await add(entries.slice(0, entries.length >> 1));
      return add(entries.slice(entries.length >> 1));
    }
    const clean = await withMask(repo, first);
    if (clean && (await tryWith([clean]))) masked.push(first.path);
  };
  await add(await smallest(repo, unnamed, maxBytes));
  const paths = new Set(kept.map(({ path }) => path));
  return { commit, masked, left: changed.flatMap(({ path }) => (paths.has(path) ? [] : path)) };
}

async function smallest(
  repo: ProjectRepo,
  entries: TreeEntry[],
  maxBytes: number,
): Promise<TreeEntry[]> {
  const sizes = await repo.largeFiles.sizesOf(entries.map(({ blob }) => blob));
  const sizeOf = (entry: TreeEntry): number => sizes.get(entry.blob) ?? 0;
  let total = 0;
  return entries
    .toSorted((a, b) => sizeOf(a) - sizeOf(b))
    .filter((entry) => (total += sizeOf(entry)) <= maxBytes);
}

/** Undefined unless it is text in which there is something to mask. */
async function withMask(
  { git, ctx }: ProjectRepo,
  entry: TreeEntry,
): Promise<TreeEntry | undefined> {
  const [bytes] = isDeletion(entry) ? [] : await new GitObjects(git).readAll([entry.blob]);
  if (!bytes || bytes.includes(0)) return undefined;
  const text = maskOf(ctx.env).strict(bytes.toString());
  if (text === bytes.toString()) return undefined;
  return { ...entry, blob: await writeBlob(git, Buffer.from(text)) };
}
