import { existsSync } from 'node:fs';
import type { RunRecord } from '../history/run-record.js';

/** Why a run ended, with ralph-orchestrator's exit code for it. */
export const EXIT_CODES = {
  completed: 0,
  cancelled: 0,
  stopped: 1,
  consecutive_failures: 1,
  loop_stale: 1,
  workspace_gone: 1,
  auth_failed: 1,
  agent_missing: 1,
  max_iterations: 2,
  max_runtime: 2,
  max_cost: 2,
  interrupted: 130,
};

export interface Ending {
  reason: keyof typeof EXIT_CODES;
  /** One line: what happened and, where it helps, what to do. */
  message: string;
}

/** Set where the next agent would end as this one did. */
export function endingAfter({ ending, reason = '' }: RunRecord): Ending | undefined {
  if (ending === 'auth') return { reason: 'auth_failed', message: reason };
  return ending === 'no-cli' ? { reason: 'agent_missing', message: reason } : undefined;
}

export function workspaceGone(workspace: string): Ending | undefined {
  if (existsSync(workspace)) return undefined;
  return { reason: 'workspace_gone', message: `The workspace ${workspace} is gone.` };
}
