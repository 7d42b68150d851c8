import type { Board } from '../board/board.js';
import type { Channel } from '../human/channel.js';
import type { LoopConfig } from '../loop/config/schema.js';
import type { Process } from '../process/process.js';
import type { Context } from '../support/context.js';
import type { HomeClone } from '../support/git/home-clone.js';
import type { MemberConfig } from '../team/member-config.js';
import type { TeamConfig } from '../team/team-config.js';

/** What a member works with. It is made anew when a config changes; a job keeps the one it began with. */
export interface MemberSetup {
  ctx: Context;
  member: string;
  workspaceDir: string;
  clone: HomeClone;
  board: Board;
  teamConfig: TeamConfig;
  memberConfig: MemberConfig;
  config: LoopConfig;
  human: Pick<Channel, 'ask' | 'tell'>;
  /** Aborts when the member is told to stop. */
  signal: AbortSignal;
}

export interface ProcessSetup extends MemberSetup {
  process: Process;
}

export interface ScanResult {
  /** The middle line of the poll log's triplet. One that started a hat begins with `dispatched`. */
  summary: string;
  /** The scan changed the board, so the next may find work at once. */
  acted: boolean;
  dispatches: number;
  /** Why hats that have work did not start. */
  holds?: string[];
  /** Nothing could be done, because of what the summary says. */
  failed?: boolean;
  /** Work may come free shortly, so `--once` should cool down and look again. */
  expectsWork?: boolean;
}
