import { agentEnvironment } from '../run/environment.js';
import { runWatched } from '../run/watched-run.js';
import type { Context, Environment } from '../support/context.js';
import { redactor } from '../support/secrets.js';
import { oneLine } from '../support/text.js';
import { DEFAULT_HAT_TIMEOUT_SECONDS, type LoopConfig } from './config/schema.js';
import { trackerFor } from '../run/orphans.js';
import type { Check, HatResult, LoopEvent } from './supervisor.js';
import { HUMAN_INTERACT } from './topics.js';

const MAX_OUTPUT = 8000;
const TROUBLE = /\.(blocked|failed|rejected|changes_requested)$/;

interface CheckOptions {
  workspace: string;
  /** That of the agent whose work is checked; only the basics if not given. */
  env?: Environment;
  timeoutMs?: number;
  signal?: AbortSignal;
}

interface CheckFailure {
  reason: string;
  /** The end of what it printed, with secrets masked. */
  output: string;
}

/** The commands that must pass after a hat: its own, else the loop's. */
export function backpressureOf(config: LoopConfig, hat: string): string[] {
  return config.hats[hat]?.backpressure_commands ?? config.backpressure_commands;
}

/** Those commands, to be run in the workspace, and then the caller's own checks. */
export function checksFor(
  config: LoopConfig,
  hat: string,
  workspace: string,
  more: readonly Check[] = [],
): Check[] {
  return [...backpressureOf(config, hat).map((command) => ({ command, cwd: workspace })), ...more];
}

/** A hat that only reports trouble or asks a question leaves nothing to check. */
export function claimsSuccess(events: readonly LoopEvent[]): boolean {
  const isTrouble = ({ topic }: LoopEvent): boolean =>
    topic === HUMAN_INTERACT || TROUBLE.test(topic);
  return events.length === 0 || !events.every(isTrouble);
}

/** The result of a hat whose events were found on disk, with no loop there to check it. */
export async function checkedResult(
  ctx: Context,
  events: LoopEvent[],
  checks: readonly Check[],
  options: CheckOptions,
): Promise<HatResult> {
  const failure = await runChecks(ctx, claimsSuccess(events) ? checks : [], options);
  return failure ? { kind: 'check-failed', ...failure, events } : { kind: 'succeeded', events };
}

/** Runs shell commands in turn, up to the first that fails. */
export async function runChecks(
  ctx: Context,
  checks: readonly Check[],
  { workspace, signal, ...given }: CheckOptions,
): Promise<CheckFailure | undefined> {
  const env = given.env ?? agentEnvironment(ctx.env, []);
  const timeoutMs = given.timeoutMs ?? DEFAULT_HAT_TIMEOUT_SECONDS * 1000;
  const track = trackerFor(workspace);
  for (const { command, cwd } of checks) {
    ctx.report.info(`Checking: ${oneLine(command)}`);
    const run = { command: '/bin/sh', args: ['-c', command], cwd, env, timeoutMs, signal, track };
    const { failure, tail } = await runWatched(ctx.report, run);
    if (failure === undefined) continue;
    const output = redactor(ctx.env)(tail.join('\n')).slice(-MAX_OUTPUT);
    return { reason: `The check \`${oneLine(command)}\` ${failure}.`, output };
  }
  return undefined;
}
