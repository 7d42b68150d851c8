import { isAncestor } from '../support/git/status.js';
import type { HomeClone } from '../support/git/home-clone.js';
import type { Author } from '../support/git/objects.js';

/** Content in base64 by path; null for a deleted file. */
export type TeamFiles = Record<string, string | null>;

type Contents = Map<string, Buffer | null>;

/**
 * Commits a hat's files to the home, merged with what others did to them since the commit `base`.
 * If the two conflict, it commits nothing and returns false. Doing it again changes nothing.
 */
export async function publish(
  clone: HomeClone,
  issue: number,
  files: TeamFiles,
  base: string | undefined,
  author?: Author,
): Promise<boolean> {
  const written: Contents = new Map(
    Object.entries(files).map(([path, text]) => [
      path,
      text === null ? null : Buffer.from(text, 'base64'),
    ]),
  );
  let isClean = true;
  await clone.commit(async (head) => {
    const merged = await mergeInto(clone, head, written, base);
    isClean = merged !== undefined;
    const present = await contentsAt(clone, head, written);
    const changed = [...(merged ?? [])].filter(([path, bytes]) => !same(bytes, present.get(path)));
    if (changed.length === 0) return undefined;
    return { message: `Publish the documents of #${issue}`, files: new Map(changed), author };
  });
  return isClean;
}

/** Undefined for a conflict. */
async function mergeInto(
  clone: HomeClone,
  head: string,
  files: Contents,
  base: string | undefined,
): Promise<Contents | undefined> {
  const { git, objects } = clone;
  // A base that was forced out of the home's history tells nothing.
  if (base === undefined || !(await isAncestor(git, base, head))) return files;
  const ours = await objects.write(base, { message: 'The documents of a hat', files });
  const merged = await git.attempt(['merge-tree', '--write-tree', '--no-messages', head, ours]);
  return merged.ok ? contentsAt(clone, merged.stdout, files) : undefined;
}

async function contentsAt(clone: HomeClone, tree: string, files: Contents): Promise<Contents> {
  const paths = [...files.keys()];
  const found = await clone.objects.readAll(paths.map((path) => `${tree}:${path}`));
  return new Map(paths.map((path, index) => [path, found[index] ?? null]));
}

function same(one: Buffer | null, other: Buffer | null | undefined): boolean {
  return one && other ? one.equals(other) : !one && !other;
}
