// Makes commits in a bare clone, with no files on disk.
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from '../support/git/git.js';
import type { GitResult } from '../support/git/spawn.js';

export const DELETED = '000000';

/** A file as one tree has it, or its deletion. */
export interface TreeEntry {
  path: string;
  mode: string;
  blob: string;
}

export function isDeletion({ mode }: TreeEntry): boolean {
  return mode === DELETED;
}

/** The files that differ, as `to` has them. */
export async function differences(git: Git, from: string, to: string): Promise<TreeEntry[]> {
  const flags = ['-r', '-z', '--no-renames', '--ignore-submodules=none'];
  const listing = await git.run(['diff-tree', ...flags, from, to]);
  return [...listing.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)/g)].map(
    ([, mode = '', blob = '', path = '']) => ({ path, mode, blob }),
  );
}

export async function treeWith(git: Git, tree: string, entries: TreeEntry[]): Promise<string> {
  const env = { GIT_INDEX_FILE: join(git.dir, `index-${randomUUID()}`) };
  const input = entries.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}\0`).join('');
  try {
    await git.run(['read-tree', tree], { env });
    await git.run(['update-index', '-z', '--index-info'], { env, input });
    return await git.run(['write-tree'], { env });
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

export interface MergedTree {
  tree: string;
  conflicts?: string[];
  /** The versions of the files that conflict, each by `<stage> <path>`. */
  stages: Map<string, Pick<TreeEntry, 'mode' | 'blob'>>;
}

/** The tree that merging two commits gives, or git's failure. */
export async function mergeTree(
  git: Git,
  ours: string,
  theirs: string,
): Promise<MergedTree | GitResult> {
  const flags = ['--write-tree', '-z', '--no-messages', '--allow-unrelated-histories'];
  const result = await git.attempt(['merge-tree', ...flags, ours, theirs]);
  const [tree = ''] = result.stdout.split('\0');
  if (!/^[0-9a-f]{40,}$/.test(tree)) return result;
  const stages: MergedTree['stages'] = new Map();
  const paths = new Set<string>();
  const entries = result.stdout.matchAll(/\0(\d+) (\w+) (\d)\t([^\0]+)/g);
  for (const [, mode = '', blob = '', stage = '', path = ''] of entries) {
    stages.set(`${stage} ${path}`, { mode, blob });
    paths.add(path);
  }
  return result.ok ? { tree, stages } : { tree, conflicts: [...paths], stages };
}

export function writeBlob(git: Git, input: Buffer): Promise<string> {
  return git.run(['hash-object', '-w', '--stdin'], { input });
}

/** A commit with the people, dates and message of `model`. Repeating it gives the same commit. */
export async function commitLike(
  git: Git,
  model: string,
  { tree, parents, message }: { tree: string; parents: string[]; message?: string },
): Promise<string> {
  const format = `--format=${['%an', '%ae', '%aI', '%cn', '%ce', '%cI', '%B'].join('%n')}`;
  const flags = ['-1', '--no-show-signature', '--encoding=UTF-8'];
  const lines = (await git.run(['log', ...flags, format, model])).split('\n');
  const names = ['AUTHOR', 'COMMITTER'].flatMap((who) =>
    ['NAME', 'EMAIL', 'DATE'].map((part) => `GIT_${who}_${part}`),
  );
  const env = Object.fromEntries(names.map((name, index) => [name, lines[index] || 'unknown']));
  const input = `${(message ?? lines.slice(names.length).join('\n')).trimEnd()}\n`;
  const after = parents.flatMap((parent) => ['-p', parent]);
  return git.run(['commit-tree', ...after, tree], { input, env });
}

/** The messages of the commits that `tip` adds to `known`, oldest first, for one commit in their place. */
export function messagesOf(git: Git, tip: string, known: string[]): Promise<string> {
  const flags = ['--reverse', '--no-show-signature', '--encoding=UTF-8', '--format=%B'];
  return git.run(['log', ...flags, tip, '--not', ...known]);
}
