import { lstat, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { removeEmptyFolders } from '../support/build-folder.js';
import { exists, unlessMissing } from '../support/files.js';
import { shortHash } from '../support/hash.js';
import {
  EXECUTABLE,
  type FileEntry,
  type FileSet,
  isSameFile,
  readEntry,
  textFile,
  textOf,
} from '../team/file-set.js';
import { MANIFEST, maySurface } from './surfaced-files.js';
import type { SetAside } from './set-aside.js';
import { PRIVATE_DIR } from './workspace.js';

/**
 * Makes the workspace hold `files`. What an earlier sync put there is updated or removed; what the
 * member made or edited is kept, or set aside if it is in the way. Returns the paths that are ours.
 */
export async function surface(dir: string, files: FileSet, aside: SetAside): Promise<string[]> {
  const earlier = readManifest(dir);
  for (const [path, hash] of earlier) {
    if (files.has(path) || (await blockedParent(dir, path))) continue;
    if (hashOf(readEntry(join(dir, path))) !== hash) continue;
    await rm(join(dir, path));
    await removeEmptyFolders(dirname(join(dir, path)), dir);
  }
  for (const [path, file] of files) {
    const parent = await blockedParent(dir, path);
    if (parent) await aside.move(parent);
    const found = readEntry(join(dir, path));
    if (isSameFile(found, file)) continue;
    const isOurs = found && [earlier.get(path), hashOf(file)].includes(hashOf(found));
    if (!isOurs && (await exists(join(dir, path)))) await aside.move(path);
    await put(dir, path, file);
  }
  const manifest = [...files].map(([path, file]) => `${hashOf(file)} ${path}\n`).join('');
  await put(dir, MANIFEST, textFile(manifest));
  return [...files.keys(), MANIFEST];
}

/** The paths that the last sync surfaced, with the hash of each. */
export function readManifest(dir: string): Map<string, string> {
  const lines = [...textOf(readEntry(join(dir, MANIFEST))).matchAll(/^(\w+) (.+)$/gm)];
  const entries = lines.map(([, hash = '', path = '']) => [path, hash] as const);
  return new Map(entries.filter(([path]) => maySurface(path)));
}

function hashOf(file: FileEntry | undefined): string {
  return file ? shortHash(file.content, 16) : '';
}

/** A file or a link that stands where `path` needs a folder. Nothing is written through a link. */
export async function blockedParent(dir: string, path: string): Promise<string | undefined> {
  for (const { index } of path.matchAll(/\//g)) {
    const found = await unlessMissing(lstat(join(dir, path.slice(0, index))));
    if (!found?.isDirectory()) return found && path.slice(0, index);
  }
  return undefined;
}

/** The draft is kept out of the working tree, where a kill would leave it to be committed. */
async function put(dir: string, path: string, { content, mode }: FileEntry): Promise<void> {
  const draft = join(dir, PRIVATE_DIR, 'surfacing');
  await rm(draft, { force: true });
  await writeFile(draft, content, { mode: mode === EXECUTABLE ? 0o777 : 0o666 });
  await mkdir(dirname(join(dir, path)), { recursive: true });
  await rename(draft, join(dir, path));
}
