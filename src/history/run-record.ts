import * as z from 'zod';
import { formatDuration } from '../support/duration.js';
import { dollars, truncate } from '../support/text.js';

const count = z.number().nonnegative();

const tokensSchema = z.object({ input: count, output: count, cacheRead: count, cacheWrite: count });

const hostsSchema = z.object({ reached: z.array(z.string()), refused: z.array(z.string()) });

export const runRecordSchema = z.object({
  /** Starts with the UTC time, as in `20260301T090000Z-1a2b3c4d`. */
  id: z.string(),
  kind: z.enum(['agent', 'check', 'setup', 'demo']),
  member: z.string().optional(),
  issue: z.int().optional(),
  hat: z.string().optional(),
  /** The status that a job's agent worked on, and which try at that it was. */
  status: z.string().optional(),
  attempt: z.int().optional(),
  /** What the process made of it: its hat's outcome, `blocked`, `check-failed`, `failed` or `interrupted`. */
  outcome: z.string().optional(),
  /** The commit of the team repo that it was given. */
  teamCommit: z.string().optional(),
  instructionsHash: z.string().optional(),
  /** The `contentHash` of the issue as its agent was told it. */
  issueHash: z.string().optional(),
  backend: z.string().optional(),
  /** It ran on the backend of its hat's `escalate`. */
  isEscalated: z.boolean().optional(),
  model: z.string().optional(),
  /** The shell command of a check or a setup. */
  command: z.string().optional(),
  /** The branch that a check ran on, if it was the base without the issue's work. */
  base: z.string().optional(),
  start: z.string(),
  /** Missing while it runs, and for good if botminter was killed meanwhile: nobody saw it end. */
  end: z.string().optional(),
  /** All but the first two are no fault of the agent's. */
  ending: z
    .enum([
      'succeeded',
      'failed',
      'stopped',
      'out-of-budget',
      'usage-limit',
      'outage',
      'auth',
      'no-cli',
    ])
    .optional(),
  /** Why it did not succeed. */
  reason: z.string().optional(),
  /** The last line of an agent's answer. */
  lastLine: z.string().optional(),
  tokens: tokensSchema.optional(),
  /** Missing where the backend does not tell. */
  cost: z.object({ usd: count, isExact: z.boolean() }).optional(),
  isConfined: z.boolean(),
  /** What a confined run asked the gateway for, besides its model, as `host:port`. */
  hosts: hostsSchema.optional(),
  /** The tip of its epic's branch that a story's agent was given. */
  epic: z.object({ branch: z.string(), commit: z.string() }).optional(),
  commits: z.object({ before: z.string(), after: z.string().optional() }).optional(),
});

/** What is known of one run of an agent, a check or a project's setup. */
export type RunRecord = z.infer<typeof runRecordSchema>;
export type Tokens = z.infer<typeof tokensSchema>;
export type Hosts = z.infer<typeof hostsSchema>;
export type Usage = Pick<RunRecord, 'model' | 'tokens' | 'cost'>;

/** The provider would not serve it just then. */
export function isRefused({ ending }: RunRecord): boolean {
  return ending === 'usage-limit' || ending === 'outage';
}

/** Model, time and cost: `claude-opus-4-5 · 3m 12s · $0.42`. It holds no markup. */
export function describeRun({ model, backend, start, end, cost }: RunRecord): string {
  const name = truncate((model ?? backend ?? 'agent').replace(/[^\w.:/-]+/g, '-'), 80);
  const time = end && formatDuration(Math.max(0, Date.parse(end) - Date.parse(start)));
  const price = cost ? `${cost.isExact ? '' : 'about '}${dollars(cost.usd)}` : 'cost unknown';
  return [name, time ?? 'time unknown', price].join(' · ');
}
