import { realpath, rm, stat } from 'node:fs/promises';
import { isAbsolute, relative } from 'node:path';
import { unescape } from 'node:querystring';
import { systemClock } from '../clock.js';
import { unlessMissing } from '../files.js';
import { hasRunFor } from '../process-table.js';
import type { GitResult } from './spawn.js';

const WATCH_MS = 3000;
/** A holder may be out of our sight, as in another container. It needs milliseconds. */
const STALE_REF_LOCK_MS = 30_000;
const REF_LOCK = /^(?:\.git\/)?(?:refs\/.+|packed-refs|HEAD)\.lock$/;

/** A lock in the repo that git ran in. */
export function blockingLock({ stderr }: GitResult): string | undefined {
  return /^(?!remote:).*Unable to create '(.+\.lock)': File exists/m.exec(stderr)?.[1];
}

/** Gives a lock's holder a moment to finish. True if the same lock is still there. */
export async function staysLocked(lock: string): Promise<boolean> {
  const since = performance.now();
  const first = await unlessMissing(stat(lock));
  while (performance.now() - since < WATCH_MS) {
    await systemClock.sleep(25);
    const current = await unlessMissing(stat(lock));
    if (!current || current.mtimeMs !== first?.mtimeMs) return false;
  }
  return true;
}

/**
 * The far end of a push to a folder is our own child, so a power cut leaves its locks there, and no
 * server clears them. True if a failed push has met such a lock, which is now gone.
 */
export async function clearLocksAtFolder({ stdout, stderr }: GitResult): Promise<boolean> {
  const named = [...stderr.matchAll(/Unable to create '(.+\.lock)': File exists/g)];
  if (named.length === 0) return false;
  const folders = await pushedFolders(`${stderr}\n${stdout}`);
  const locks = [...new Set(named.map(([, lock = '']) => lock))].filter(
    (lock) => isAbsolute(lock) && folders.some((folder) => REF_LOCK.test(relative(folder, lock))),
  );
  return (await Promise.all(locks.map(clearIfStale))).includes(true);
}

/** Where git says that it has pushed, if that is on this machine. A URL may leave out `.git`. */
async function pushedFolders(output: string): Promise<string[]> {
  const [, url] = /(?:^|\n)To (?:file:\/\/)?(\/.*)/.exec(output) ?? [];
  const paths = url === undefined ? [] : [url, unescape(url), `${url}.git`];
  const found = await Promise.all(paths.map((path) => realpath(path).catch(() => undefined)));
  return found.flatMap((folder) => folder ?? []);
}

/** To remove a live lock can lose its holder's push. Only a git as old as the lock can hold it. */
async function clearIfStale(lock: string): Promise<boolean> {
  const madeAt = async (): Promise<number | undefined> =>
    (await unlessMissing(stat(lock)))?.mtimeMs;
  const first = await madeAt();
  const age = Date.now() - (first ?? Infinity);
  if (age < STALE_REF_LOCK_MS || hasRunFor('git', age)) return false;
  if (await staysLocked(lock)) await rm(lock, { force: true }).catch(() => undefined);
  return (await madeAt()) !== first;
}
