// `emit` loads this file on every call, so it imports nothing heavy.
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { utcStamp } from '../../support/clock.js';
import { hasCode, UserError } from '../../support/errors.js';
import { EVENTS_MARKER, STATE_FOLDER } from '../../run/state-files.js';

export const MAX_EVENT_BYTES = 1024 * 1024;

/** One line of the events file. */
interface EventRow {
  topic: string;
  payload?: unknown;
  ts?: string;
  /** Other keys are written as they are. */
  [key: string]: unknown;
}

export function isTopic(topic: unknown): topic is string {
  return typeof topic === 'string' && /^[^\s\p{Cc}]{1,200}$/u.test(topic);
}

/** The events file of the newest run in a workspace. */
export function currentEventsFile(workspace: string): string {
  try {
    const marked = fs.readFileSync(join(workspace, EVENTS_MARKER), 'utf8').trim();
    if (marked) return resolve(workspace, marked);
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  return join(workspace, STATE_FOLDER, 'events.jsonl');
}

/** Adds an event in one write, on a line of its own even if the last one was left unfinished. */
export function appendEvent(file: string, { topic, payload, ts, ...more }: EventRow): void {
  if (!isTopic(topic)) {
    throw new UserError('A topic is 1 to 200 characters with no spaces. Write it like build.done.');
  }
  const line = JSON.stringify({ topic, payload, ts: ts ?? utcStamp(Date.now()), ...more });
  if (Buffer.byteLength(line) > MAX_EVENT_BYTES) {
    throw new UserError(
      `The event is over the limit of ${MAX_EVENT_BYTES} bytes. Put its payload in a file, and name that.`,
    );
  }
  fs.mkdirSync(dirname(file), { recursive: true });
  const descriptor = fs.openSync(file, 'a+');
  try {
    const { size } = fs.fstatSync(descriptor);
    const last = Buffer.from('\n');
    if (size > 0) fs.readSync(descriptor, last, 0, 1, size - 1);
    fs.writeFileSync(descriptor, `${last.toString() === '\n' ? '' : '\n'}${line}\n`);
  } finally {
    fs.closeSync(descriptor);
  }
}
