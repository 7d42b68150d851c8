import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '../support/files.js';
import { readJson } from '../support/json-file.js';
import { RUN_STATE_FILE } from '../run/state-files.js';

export const EVENTS_FILE_NAME = /^events-\d{8}-\d{6}\.jsonl$/;

const count = z.int().nonnegative();
// A Map, since a hat may be called `constructor`.
const countByHat = z.array(z.tuple([z.string(), count])).transform((pairs) => new Map(pairs));

const noteSchema = z.object({
  title: z.string(),
  text: z.string(),
  /** The only hat that it is for. */
  hat: z.string().optional(),
  /** A person's own words, which are the last to be dropped. */
  isPrecious: z.boolean().optional(),
});

const stateSchema = z.object({
  eventsFile: z.string().regex(EVENTS_FILE_NAME),
  cursor: z.object({ offset: count, head: z.string() }),
  /** An event stays here until the iteration that takes it has been settled. */
  pending: z.array(z.object({ topic: z.string(), payload: z.string() })),
  /** What the next prompt must say. */
  notes: z.array(noteSchema),
  iteration: count,
  activations: countByHat,
  /** The required events that have been seen. */
  seen: z.array(z.string()),
  /** The ids of the human's latest messages. */
  heard: z.array(z.string()),
  awaitsHuman: z.boolean(),
  /** The hat whose agent is at work. */
  wearing: z.string().optional(),
  /** Agents are held back until then. `streak` counts the pauses in a row. */
  pause: z.object({ until: z.number(), cause: z.string(), streak: count }).optional(),
  /** Why the last run ended, unless it crashed. */
  ended: z.string().optional(),
});

/** All that a run must know to go on after a restart. */
export type RunState = z.infer<typeof stateSchema>;
export type Note = z.infer<typeof noteSchema>;

export function newRunState(): RunState {
  return {
    eventsFile: '',
    cursor: { offset: 0, head: '' },
    pending: [],
    notes: [],
    iteration: 0,
    activations: new Map(),
    seen: [],
    heard: [],
    awaitsHuman: false,
  };
}

export function readRunState(workspace: string): Promise<RunState | undefined> {
  return readJson(join(workspace, RUN_STATE_FILE), stateSchema);
}

/**
 * The function that saves `state`, if it has changed. A save outlives a kill; with `fsync` it also
 * outlives a power cut, which matters where the state is the only copy, as of a human's message.
 */
export function stateSaver(workspace: string, state: RunState): (fsync?: boolean) => Promise<void> {
  const file = join(workspace, RUN_STATE_FILE);
  let saved = '';
  return async (fsync = true) => {
    const text = `${JSON.stringify({ ...state, activations: [...state.activations] })}\n`;
    if (text === saved) return;
    if (fsync) await writeAtomic(file, text);
    else replaceQuickly(file, text);
    saved = text;
  };
}

/** Twice an iteration, `writeAtomic` would be the loop's largest cost. There is only one writer. */
function replaceQuickly(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}
