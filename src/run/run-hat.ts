import type { Context } from '../support/context.js';
import { redactor } from '../support/secrets.js';
import { truncate } from '../support/text.js';
import type { Allowance } from './budget.js';
import { trackerFor } from './orphans.js';
import type { RunRecord } from './record.js';
import { Recorder, type RunPlace } from './recorder.js';
import { type AgentEnd, type AgentStart, runAgent } from './run-agent.js';

/** All that one agent is given. */
export interface HatSpec extends AgentStart, RunPlace {
  hat: string;
  allowance: Allowance;
}

/** Runs one hat's agent, in one folder, on one allowance, and records it. */
export async function runHat(ctx: Context, spec: HatSpec): Promise<RunRecord> {
  const { hat, backend, allowance } = spec;
  const recorder = new Recorder(ctx, spec, { kind: 'agent', hat, backend: backend.name }, spec.env);
  try {
    if (backend.problem?.kind === 'cli') {
      return await recorder.close({ ending: 'no-cli', reason: backend.problem.message });
    }
    recorder.prompt(spec.prompt);
    const end = await runAgent(ctx, {
      ...spec,
      track: trackerFor(spec.workspace),
      budgetUsd: allowance.usd,
      onLine: (line) => recorder.log(line),
      onUsage: (usage) => {
        allowance.charge(usage.cost?.usd ?? 0);
        recorder.update(usage);
      },
    });
    const judged = judge(ctx, spec, end);
    if (judged.ending === 'out-of-budget') allowance.exhaust();
    if (end.refusal?.kind === 'limit') allowance.refuse(end.refusal.resetAt);
    return await recorder.close({ ...judged, lastLine: end.lastLine });
  } finally {
    allowance.release();
  }
}

function judge(
  { env }: Context,
  { signal, backend }: HatSpec,
  { failure, refusal, isOutOfBudget }: AgentEnd,
): { ending: NonNullable<RunRecord['ending']>; reason?: string } {
  if (failure === undefined) return { ending: 'succeeded' };
  if (signal?.aborted) return { ending: 'stopped', reason: 'It was stopped.' };
  if (isOutOfBudget) return { ending: 'out-of-budget', reason: 'The budget ran out.' };
  if (refusal?.kind === 'limit') return { ending: 'usage-limit', reason: failure };
  if (!refusal) return { ending: 'failed', reason: failure };
  const quote = truncate(redactor(env)(failure), 350);
  const fix = `Check ${backend.login?.variables[0] ?? 'its credential'}, or log in again.`;
  return { ending: 'auth', reason: `Authentication failed (${quote}). ${fix}` };
}
