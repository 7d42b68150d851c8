import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { hasCode, UserError } from '../support/errors.js';
import { GitObjects } from '../support/git/objects.js';
import type { Git } from '../support/git/git.js';
import { decodeText } from '../support/text.js';

const PLAIN = '100644';
export const EXECUTABLE = '100755';
export const LINK = '120000';

/** Holds an otherwise empty folder in git. */
export const KEEP_FILE = '.gitkeep';

const MAX_FILE_BYTES = 50 * 1024 * 1024;
const LITTER = ['.git', '.DS_Store', 'Thumbs.db'];

/** A file as git sees it. The content of a link is its target. */
export interface FileEntry {
  content: Buffer;
  mode: string;
}

/** Files by their path, with `/` between folders. */
export type FileSet = Map<string, FileEntry>;

export function textFile(text: string): FileEntry {
  return { content: Buffer.from(text), mode: PLAIN };
}

export function textOf(file: FileEntry | undefined): string {
  return file ? decodeText(file.content) : '';
}

export function isSameFile(a: FileEntry | undefined, b: FileEntry | undefined): boolean {
  return a && b ? a.mode === b.mode && a.content.equals(b.content) : a === b;
}

export function isWithin(path: string, folder: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`);
}

/** The files below `folder`, by their paths from there. */
export function below(files: FileSet, folder: string): FileSet {
  return new Map(
    [...files]
      .filter(([path]) => path.startsWith(`${folder}/`))
      .map(([path, file]) => [path.slice(folder.length + 1), file]),
  );
}

/** The opposite of `below`. */
export function placedIn(folder: string, files: FileSet): FileSet {
  return new Map([...files].map(([path, file]) => [`${folder}/${path}`, file]));
}

export function filterPaths(files: FileSet, keep: (path: string) => boolean): FileSet {
  return new Map([...files].filter(([path]) => keep(path)));
}

/** All the sets in one. Of two files at one path, the later wins. */
export function overlay(...sets: FileSet[]): FileSet {
  return new Map(sets.flatMap((files) => [...files]));
}

/** The sorted names of the visible top-level folders. */
export function foldersOf(files: FileSet): string[] {
  const names = [...files.keys()].flatMap((path) => /^[^./][^/]*(?=\/)/.exec(path) ?? []);
  return [...new Set(names)].sort();
}

/** One file on disk; undefined for a folder or a device. A link is read, never followed. */
export function readEntry(path: string): FileEntry | undefined {
  const found = statOf(path);
  if (found?.isSymbolicLink()) return { content: readlinkSync(path, 'buffer'), mode: LINK };
  if (!found?.isFile()) return undefined;
  if (found.size > MAX_FILE_BYTES) {
    throw new UserError(`${path} is over the limit of ${MAX_FILE_BYTES} bytes. Move it elsewhere.`);
  }
  return { content: readFileSync(path), mode: found.mode & 0o100 ? EXECUTABLE : PLAIN };
}

/**
 * Everything below a folder on disk; nothing if it is missing. For hundreds of small files,
 * blocking reads take a fraction of the time.
 */
export function readFolder(dir: string): FileSet {
  if (!statOf(`${dir}/`)) return new Map();
  const entries = readdirSync(dir, { withFileTypes: true });
  if (entries.length === 0) return new Map([[KEEP_FILE, textFile('')]]);
  const parts = entries
    .filter(({ name }) => !LITTER.includes(name))
    .map((entry): FileSet => {
      const path = join(dir, entry.name);
      if (entry.isDirectory()) return placedIn(entry.name, readFolder(path));
      const file = readEntry(path);
      return new Map(file ? [[entry.name, file]] : []);
    });
  return overlay(...parts);
}

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** The files of a commit at or below `paths`; all of them if none is given. */
export async function readCommit(git: Git, commit: string, ...paths: string[]): Promise<FileSet> {
  const objects = new GitObjects(git);
  const listing = await objects.list(commit, ...paths.map((path) => `:(literal)${path}`));
  const contents = await objects.readAll(listing.map(({ blob }) => blob));
  return new Map(
    listing.map(({ path, mode }, index) => [
      path,
      { content: contents[index] ?? Buffer.of(), mode },
    ]),
  );
}
