import { fstatSync, readSync } from 'node:fs';
import { isatty } from 'node:tty';
import { hasCode } from '../support/errors.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs long work with a signal that aborts when the process is told to stop. */
export async function untilSignalled<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const abort = (name: NodeJS.Signals): void => {
    if (name !== 'SIGHUP' || !isUnderNohup()) stop.abort();
  };
  for (const name of STOP_SIGNALS) process.on(name, abort);
  try {
    return await work(stop.signal);
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, abort);
  }
}

/** Node resets the SIGHUP that nohup ignores, so nohup is detected by its unreadable stdin. */
function isUnderNohup(): boolean {
  try {
    if (!isatty(0) && fstatSync(0).isCharacterDevice()) readSync(0, Buffer.alloc(1));
    return false;
  } catch (error) {
    return hasCode(error, 'EBADF');
  }
}
