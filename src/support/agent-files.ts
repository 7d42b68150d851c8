import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { hasCode, UserError } from './errors.js';
import { ensureFolder, MAX_TEXT_BYTES, unlessMissing } from './files.js';

// All that botminter does in a folder that an agent can write goes through here, and follows no link.
// `root` is the top of that folder, which the agent cannot replace.

export function isInside(root: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(root, resolve(root, path)));
}

/** Whether `path` lies in `root` with no link on the way. It need not exist. */
export async function isPlainPath(root: string, path: string): Promise<boolean> {
  if (!isInside(root, path)) return false;
  let at = root;
  for (const name of relative(root, resolve(root, path)).split('/').filter(Boolean)) {
    const found = await unlessMissing(fs.lstat((at = join(at, name))));
    if (!found) return true;
    if (found.isSymbolicLink()) return false;
  }
  return true;
}

/** Undefined if there is no such file. Throws for a link, a pipe, a folder or more than `limit` bytes. */
export async function readAgentFile(
  root: string,
  path: string,
  limit = MAX_TEXT_BYTES,
): Promise<Buffer | undefined> {
  const name = relative(root, resolve(root, path));
  const unfit = new UserError(`${name} is not a plain file. Put one in its place.`);
  if (!(await isPlainPath(root, path))) throw unfit;
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const file = await unlessMissing(fs.open(join(root, name), flags)).catch((error: unknown) => {
    throw hasCode(error, 'ELOOP', 'ENXIO', 'EACCES') ? unfit : error;
  });
  if (!file) return undefined;
  try {
    const found = await file.stat();
    if (!found.isFile()) throw unfit;
    if (found.size > limit) {
      throw new UserError(`${name} has ${found.size} bytes; the limit is ${limit}. Shorten it.`);
    }
    const { buffer, bytesRead } = await file.read(Buffer.alloc(found.size), 0, found.size, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/** Replaces whatever is at `path` with a file, whole or not at all. */
export async function writeAgentFile(
  root: string,
  path: string,
  content: string | Buffer,
): Promise<void> {
  const target = resolve(root, path);
  await ensureAgentFolder(root, dirname(target));
  const draft = `${target}.${randomUUID()}`;
  await fs.writeFile(draft, content, { flag: 'wx' });
  await fs.rename(draft, target).catch(async (error: unknown) => {
    await fs.rm(draft, { force: true });
    // An agent has put a folder there, which only it would have read.
    if (!hasCode(error, 'EISDIR', 'ENOENT')) throw error;
  });
}

/** Makes `path` and each folder on the way a real one, in place of a file or a link. */
export async function ensureAgentFolder(root: string, path: string): Promise<void> {
  await fs.mkdir(root, { recursive: true });
  let at = root;
  for (const name of relative(root, resolve(root, path)).split('/').filter(Boolean)) {
    await ensureFolder((at = join(at, name)));
  }
}

/** Leaves only plain files and folders below a real folder, in which no agent is at work. */
export async function removeLinks(dir: string): Promise<void> {
  for (const entry of await fs.readdir(dir, { withFileTypes: true })) {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) await removeLinks(path);
    else if (!entry.isFile()) await fs.rm(path);
  }
}

/** Deletes a folder, also where a tool has made parts of it read-only, as Go does. */
export async function removeAll(path: string): Promise<void> {
  const unlock = async (dir: string): Promise<void> => {
    await fs.chmod(dir, 0o700);
    for (const entry of await fs.readdir(dir, { withFileTypes: true })) {
      if (entry.isDirectory()) await unlock(join(dir, entry.name));
    }
  };
  const remove = (): Promise<void> => fs.rm(path, { recursive: true, force: true });
  await remove().catch(async (error: unknown) => {
    if (!hasCode(error, 'EACCES') || !(await fs.lstat(path)).isDirectory()) throw error;
    await unlock(path);
    await remove();
  });
}
