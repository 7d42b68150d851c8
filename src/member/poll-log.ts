import { open, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { DAY_MS, utcStamp } from '../support/clock.js';
import { unlessMissing } from '../support/files.js';
import { oneLine, truncate } from '../support/text.js';

export const POLL_LOG = 'poll-log.txt';
const ROTATED_LOG = `${POLL_LOG}.1`;
export const POLL_LOGS = [POLL_LOG, ROTATED_LOG];

// Nine days of idle cycles at one a minute.
const ROTATE_AT_BYTES = 2 * 1024 * 1024;
const LONGEST_RESULT = 500;
const LONGEST_STANDSTILL_MS = 2 * DAY_MS;

interface Triplet {
  began: number;
  ended: number;
  result: string;
}

/** Appends one whole triplet, or nothing. */
export async function logCycle(workspaceDir: string, cycle: Triplet): Promise<void> {
  const path = join(workspaceDir, POLL_LOG);
  const { text: tail, size } = await readTail(path, 200);
  // After a clock was set back, the stamps stand still. If that would last, a new log begins.
  const last = lastStampIn(tail);
  const isFarAhead = last - cycle.began > LONGEST_STANDSTILL_MS;
  const began = isFarAhead ? cycle.began : Math.max(cycle.began, last);
  const ended = Math.max(cycle.ended, began);
  const line = (time: number, text: string): string => `${utcStamp(time)} — board.scan — ${text}\n`;
  const triplet =
    line(began, 'START') +
    line(ended, truncate(oneLine(cycle.result), LONGEST_RESULT)) +
    line(ended, 'END (going idle)');

  const rotates = isFarAhead || size >= ROTATE_AT_BYTES;
  if (rotates) await unlessMissing(rename(path, join(workspaceDir, ROTATED_LOG)));
  const kept = rotates ? 0 : size;
  const file = await open(path, 'a');
  try {
    await file.appendFile(kept > 0 && !tail.endsWith('\n') ? `\n${triplet}` : triplet);
  } catch (error) {
    // A full disk can take half a triplet.
    await file.truncate(kept).catch(() => undefined);
    throw error;
  } finally {
    await file.close();
  }
}

/** The newest whole cycles that fit in `bytes`. */
export async function recentPollLog(workspaceDir: string, bytes: number): Promise<string> {
  const { text, size } = await readTail(join(workspaceDir, POLL_LOG), bytes);
  if (size <= bytes) return text;
  const firstStart = text.search(/\n\S+ — board\.scan — START\n/);
  return firstStart < 0 ? '' : text.slice(firstStart + 1);
}

/** When the last cycle of a log ended; 0 if it has none. */
export function lastStampIn(log: string): number {
  const stamp = /(\S+) — board\.scan — END \(going idle\)\s*$/.exec(log.slice(-200))?.[1];
  return Date.parse(stamp ?? '') || 0;
}

async function readTail(path: string, bytes: number): Promise<{ text: string; size: number }> {
  const size = (await unlessMissing(stat(path)))?.size ?? 0;
  if (size === 0) return { text: '', size };
  const file = await open(path);
  try {
    const buffer = Buffer.alloc(Math.min(bytes, size));
    await file.read(buffer, 0, buffer.length, size - buffer.length);
    return { text: buffer.toString(), size };
  } finally {
    await file.close();
  }
}
