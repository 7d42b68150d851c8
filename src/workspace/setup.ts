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
