import { hasCode, UserError } from './errors.js';

const STALE_AFTER_MS = 5000;

/** Runs a short piece of work while no other process holds `path`. A dead holder's lock lapses. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile');
  const release = await lockfile
    .lock(path, {
      realpath: false,
      stale: STALE_AFTER_MS,
      retries: { retries: 1200, minTimeout: 10, maxTimeout: 50, randomize: true },
      // The default throws from a timer, which would end a member whose laptop slept.
      onCompromised: () => undefined,
    })
    .catch((error: unknown) => {
      if (!hasCode(error, 'ELOCKED')) throw error;
      throw new UserError(`Another botminter holds ${path}.lock. Try again when it has finished.`);
    });
  try {
    return await work();
  } finally {
    await release().catch(() => undefined);
  }
}
