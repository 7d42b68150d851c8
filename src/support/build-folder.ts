import { mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { hasCode, UserError } from './errors.js';
import { findProcess } from './process-table.js';

/**
 * Makes a folder whole or not at all: `build` fills a hidden sibling, which then takes its place.
 * What a killed run left behind goes when the next one starts.
 */
export async function buildFolder<T>(
  dir: string,
  build: (draft: string) => Promise<T>,
): Promise<T> {
  const parent = dirname(dir);
  const prefix = `.${basename(dir)}.draft-`;
  const draft = join(parent, `${prefix}${process.pid}`);
  const firstMade = await mkdir(parent, { recursive: true }).catch((error: unknown) => {
    if (!hasCode(error, 'EEXIST')) throw error;
    throw new UserError(`${parent} is a file, not a folder. Choose another path.`);
  });
  try {
    await removeDeadDrafts(parent, prefix);
    await mkdir(draft);
    const result = await build(draft);
    await rename(draft, dir).catch((error: unknown) => {
      throw hasCode(error, 'ENOTEMPTY', 'EEXIST') ? alreadyExists(dir) : error;
    });
    return result;
  } catch (error) {
    await discard(draft);
    if (firstMade) await removeEmptyFolders(parent, dirname(firstMade));
    throw error;
  }
}

export function alreadyExists(path: string): UserError {
  return new UserError(`${path} already exists. Refusing to overwrite.`);
}

/** Removes `dir` and then its parents, as long as they are empty and below `root`. */
export async function removeEmptyFolders(dir: string, root: string): Promise<void> {
  try {
    for (let folder = dir; folder.length > root.length; folder = dirname(folder))
      await rmdir(folder);
  } catch {
    // The first folder that holds something ends the walk.
  }
}

async function removeDeadDrafts(parent: string, prefix: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const pid = name.startsWith(prefix) ? Number(name.slice(prefix.length)) : 0;
    if (pid === process.pid || (pid > 0 && !findProcess(pid))) await discard(join(parent, name));
  }
}

async function discard(draft: string): Promise<void> {
  // A git that outlived its botminter may still be writing there; a later run gets what is left.
  await rm(draft, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
}
