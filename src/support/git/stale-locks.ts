import { realpath, rm, stat } from 'node:fs/promises';
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { systemClock } from '../clock.js';
import { unlessMissing } from '../files.js';
import type { GitResult } from './spawn.js';

const WATCH_MS = 3000;
/** git holds a ref's lock for milliseconds, and never while it waits for a person. */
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
  const folder = named.length > 0 && (await pushedFolder(`${stderr}\n${stdout}`));
  if (!folder) return false;
  const locks = [...new Set(named.map(([, lock = '']) => lock))];
  const refLocks = locks.filter(
    (lock) => isAbsolute(lock) && REF_LOCK.test(relative(folder, lock)),
  );
  return (await Promise.all(refLocks.map(clearIfStale))).includes(true);
}

/** A server cannot write this line: git puts `remote:` before all that it says. */
async function pushedFolder(output: string): Promise<string | undefined> {
  const url =
    output
      .split('\n')
      .find((line) => line.startsWith('To '))
      ?.slice('To '.length) ?? '';
  const path = url.startsWith('file:///') ? fileURLToPath(url) : url;
  return isAbsolute(path) ? unlessMissing(realpath(path)) : undefined;
}

async function clearIfStale(lock: string): Promise<boolean> {
  const found = await unlessMissing(stat(lock));
  if (!found || Date.now() - found.mtimeMs < STALE_REF_LOCK_MS) return false;
  // Its holder may have slept with the machine.
  if (await staysLocked(lock)) await rm(lock, { force: true }).catch(() => undefined);
  return (await unlessMissing(stat(lock)))?.mtimeMs !== found.mtimeMs;
}
