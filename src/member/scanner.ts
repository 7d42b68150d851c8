import type { Board } from '../board/board.js';
import type { Channel } from '../human/channel.js';
import type { HatSetting, LoopEvent, Supervisor } from '../loop/supervisor.js';
import type { Context } from '../support/context.js';
import type { HomeClone } from '../support/git/home-clone.js';
import type { MemberConfig } from '../team/member-config.js';
import type { TeamConfig } from '../team/team-config.js';

/** The events that a scanner takes itself, and that therefore need no hat. */
export const SCANNER_TOPICS = ['board.report', 'board.act', 'board.idle', 'outcome.*'];

/** What a scanner works with. It is made anew when the team's or the member's config changes. */
export interface ScannerSetup {
  ctx: Context;
  member: string;
  workspaceDir: string;
  clone: HomeClone;
  board: Board;
  teamConfig: TeamConfig;
  memberConfig: MemberConfig;
  /** The hats in the member's ralph.yml, with their triggers. */
  hats: Readonly<Record<string, { triggers: string[] }>>;
  human: Pick<Channel, 'ask' | 'tell'>;
  /** Aborts when the member is told to stop. */
  signal: AbortSignal;
}

export interface ScanResult {
  /** The middle line of the poll log's triplet. One for a dispatch starts with `dispatched`. */
  summary: string;
  /** The event that starts a hat, and the issue that it works on. */
  dispatch?: { event: LoopEvent; issue: number };
  /** The scan changed the board, so the next may find work at once. */
  acted: boolean;
  /** Work may come free shortly, so `--once` should cool down and look again. */
  expectsWork?: boolean;
}

/** The job of the scanner hat, in code. */
export interface Scanner extends Pick<Supervisor, 'conclude'> {
  /** As the supervisor's. With `isByHand`, a person wears the hat, and no member waits for it. */
  prepare?(hat: string, events: LoopEvent[], isByHand?: boolean): Promise<HatSetting | 'skip'>;
  /** `head` is the home's newest commit. With `mayDispatch` false, no hat is to start. */
  scan(head: string, mayDispatch: boolean): Promise<ScanResult>;
  /** Lets go of whatever the scanner holds. */
  close?(): Promise<void>;
}
