import * as fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { unlessMissing } from '../support/files.js';

export interface FileInfo {
  kind: 'folder' | 'file' | 'other';
  /** Changes when the file does. */
  stamp: string;
  mtime: Date;
  /** An agent can give a file its old stamp again, but cannot set this. */
  ctimeMs: number;
}

/** Parents first. No link is followed. With `known`, only the folders in that are entered. */
export async function listTree(
  root: string,
  isWanted: (path: string) => boolean,
  known?: Map<string, FileInfo>,
): Promise<Map<string, FileInfo>> {
  const entries = new Map<string, FileInfo>();
  const folders = [''];
  for (const folder of folders) {
    for (const name of (await unlessMissing(fs.readdir(join(root, folder)))) ?? []) {
      const path = join(folder, name);
      const entry = isWanted(path) ? await entryAt(join(root, path)) : undefined;
      if (!entry) continue;
      entries.set(path, entry);
      const isEntered = !known || known.get(path)?.kind === 'folder';
      if (entry.kind === 'folder' && isEntered) folders.push(path);
    }
  }
  return entries;
}

export async function entryAt(path: string): Promise<FileInfo | undefined> {
  const found = await unlessMissing(fs.lstat(path));
  if (!found) return undefined;
  const { size, mtime, ctimeMs, mode } = found;
  if (found.isDirectory()) return { kind: 'folder', stamp: 'folder', mtime, ctimeMs };
  if (found.isFile())
    return { kind: 'file', stamp: `${size} ${mtime.getTime()} ${mode}`, mtime, ctimeMs };
  const stamp = found.isSymbolicLink() ? `link ${await fs.readlink(path)}` : 'special';
  return { kind: 'other', stamp, mtime, ctimeMs };
}

/** The copy has the stamp of the original. */
export async function copy(from: string, to: string, path: string, entry: FileInfo): Promise<void> {
  const [source, target] = [join(from, path), join(to, path)];
  await fs.mkdir(entry.kind === 'folder' ? target : dirname(target), { recursive: true });
  if (entry.stamp.startsWith('link ')) await fs.symlink(await fs.readlink(source), target);
  if (entry.kind !== 'file') return;
  await fs.rm(target, { force: true });
  await fs.copyFile(source, target, fs.constants.COPYFILE_FICLONE);
  await fs.utimes(target, entry.mtime, entry.mtime);
}

/** Takes out each folder that has no file below it. */
export function dropEmptyFolders(tree: Map<string, FileInfo>): void {
  const filled = new Set<string>();
  for (const [path, { kind }] of [...tree].reverse()) {
    if (kind !== 'folder' || filled.has(path)) filled.add(dirname(path));
    else tree.delete(path);
  }
}
