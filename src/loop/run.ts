import type { Channel } from '../human/channel.js';
import type { Context } from '../support/context.js';
import type { LoopConfig } from './config/schema.js';
import type { EventLog } from './events/log.js';
import type { ProgressWatch } from './progress.js';
import type { Note, RunState } from './run-state.js';
import type { Ledger } from '../run/spend.js';
import type { CodeHat, LoopEvent, Supervisor } from './supervisor.js';

const MOST_NOTES = 50;

export interface LoopOptions {
  config: LoopConfig;
  /** The folder that agents work in. The caller holds it. */
  workspace: string;
  /** Where the config came from, for `ralph tools`; the workspace's ralph.yml if not given. */
  configFile?: string;
  /** Go on from the last run's state, if there is one. */
  resume: boolean;
  supervisor?: Supervisor;
  human: Pick<Channel, 'ask' | 'tell' | 'inbox' | 'acknowledge' | 'onMessage'>;
  dailyBudgetUsd?: number;
  /** Ends the run now, and the agent with it. */
  signal?: AbortSignal;
  /** Ends the run once the current hat is done. */
  finish?: AbortSignal;
}

/** One run of the loop: what the steps of an iteration share. */
export interface Run extends LoopOptions {
  ctx: Context;
  state: RunState;
  save: (fsync?: boolean) => Promise<void>;
  log: EventLog;
  ledger: Ledger;
  progress: ProgressWatch;
  codeHats: ReadonlyMap<string, CodeHat>;
  /** The event that brings a code hat round again. A run that has one only ends when told to. */
  poll: LoopEvent | undefined;
  /** The folder with the agents' `ralph`, once one has needed it. */
  shims?: string;
  /** When `max_runtime_seconds` is up. */
  deadline: number;
  /** Failures in a row: of all iterations, and of each hat's own. */
  failures: { all: number; byHat: Map<string, number> };
}

/** A hat and the pending events that it takes. */
export interface Turn {
  hat: string;
  events: LoopEvent[];
}

/** Keeps a note for the next prompt. One of the loop's own replaces an older one like it. */
export function addNote({ state }: Run, note: Note): void {
  state.notes = state.notes.filter(
    ({ title, hat, isPrecious }) => isPrecious || title !== note.title || hat !== note.hat,
  );
  if (state.notes.push(note) > MOST_NOTES) {
    state.notes.splice(
      Math.max(
        0,
        state.notes.findIndex(({ isPrecious }) => !isPrecious),
      ),
      1,
    );
  }
}
