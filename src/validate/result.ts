import type { Finding } from '../support/finding.js';
import type { Gap } from './poll-log/gap-samples.js';

export interface ValidateOptions {
  /** Team repos, profiles, folders or files. None means the team repo or folder at `ctx.cwd`. */
  paths: readonly string[];
  /** Warnings fail too. */
  strict: boolean;
  /** Also check each member's poll log, from its saved state. */
  members: boolean;
}

export interface MemberHealth {
  member: string;
  /** `waiting` is between two shifts or `--once` runs; `dead` is an error among the findings. */
  state: 'alive' | 'waiting' | 'paused' | 'never launched' | 'dead';
  /** Milliseconds since the epoch. */
  lastScan: number | undefined;
  cycles: number;
  longestGapMs: number;
  /** Spent in the present UTC day. */
  costUsd: number;
  /** At most 60, oldest first. */
  gaps: Gap[];
}

export interface Validation {
  ok: boolean;
  /** How many files were checked. */
  files: number;
  /** By file and line. Paths are relative to `ctx.cwd`; messages are one line without secrets. */
  findings: Finding[];
  members: MemberHealth[];
}
