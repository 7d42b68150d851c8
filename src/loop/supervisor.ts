export interface LoopEvent {
  topic: string;
  payload: string;
}

/** A titled part of a prompt. */
export interface PromptPart {
  title: string;
  /** Where it comes from: loop, hat, team, project, member, member+project, memories, board. */
  scope: string;
  text: string;
}

/** A hat that a function wears. It costs nothing, and no limit on paid iterations counts it. */
export type CodeHat = (
  events: LoopEvent[],
  /** `heldBack` says why no agent may start now, such as a spent budget or a usage limit. */
  agents: { heldBack?: string },
) => Promise<{
  events: LoopEvent[];
  /** Nothing was found to do, so the loop cools down before it goes on. */
  idle: boolean;
  /** A longer wait than the cooldown, when backing off. */
  waitMs?: number;
}>;

export interface Check {
  command: string;
  cwd: string;
}

/** What the caller adds to one iteration of an agent. */
export interface HatSetting {
  parts?: PromptPart[];
  /** Shell commands that must pass, besides the config's own backpressure. */
  checks?: Check[];
  /** Ends this agent early, without ending the run. */
  signal?: AbortSignal;
}

/** How an agent's iteration ended, once its checks have run. */
export type HatResult =
  | { kind: 'succeeded'; events: LoopEvent[] }
  | { kind: 'failed'; reason: string }
  | { kind: 'check-failed'; reason: string; output: string; events?: LoopEvent[] }
  /** Not the hat's fault: a stop, a usage limit, failed authentication, a missing agent CLI. */
  | { kind: 'interrupted'; reason: string };

/** How a caller takes part in a run. The loop itself knows nothing of teams or boards. */
export interface Supervisor {
  codeHats?: Readonly<Record<string, CodeHat>>;
  /** Asked before each iteration. False ends the run as `stopped`. */
  proceed?(hat: string): Promise<boolean>;
  /** Called before an agent starts. `skip` drops the events and starts no agent. */
  prepare?(hat: string, events: LoopEvent[]): Promise<HatSetting | 'skip'>;
  /**
   * Called after every agent that was prepared, however it ended. Events returned here are routed
   * in place of the hat's own, and the loop neither retries the hat nor counts its failure.
   */
  conclude?(hat: string, result: HatResult): Promise<LoopEvent[] | undefined>;
}
