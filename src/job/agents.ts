import type { HatResult } from '../loop/hat-result.js';
import type { Allowance } from '../run/budget.js';
import type { PromptPart } from '../run/prompt.js';

/** What a member's agents share, as a job sees it. */
export interface Agents {
  /** Why no agent may start now, or none in this hat. */
  pauseReason(hat?: string): string | undefined;
  /** Why a hat outside the process, which has an event, may not start. */
  readonly ownPauseReason: string | undefined;
  /** Lets one agent start, of `among` that could. */
  grant(hat: string, among: number): AgentGrant;
}

export interface AgentGrant {
  allowance: Allowance;
  iteration: number;
  /** What the human has said, for the prompt. */
  parts: PromptPart[];
  /** Call it once. Without a result, no agent ran. */
  end(result?: HatResult): void;
}
