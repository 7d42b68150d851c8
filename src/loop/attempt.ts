import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import type { Backend } from '../run/backend.js';
import { type AgentEnd, runAgent } from '../run/run-agent.js';
import { LOOP_CONFIG_FILE } from '../support/file-names.js';
import { withAnySignal } from '../support/signals.js';
import { redactor } from '../support/secrets.js';
import { truncate } from '../support/text.js';
import { silenceLimitMs } from './backends.js';
import { checksFor, claimsSuccess, runChecks } from './checks.js';
import { declaresCompletion } from './completion.js';
import { DEFAULT_HAT_TIMEOUT_SECONDS } from './config/schema.js';
import { type Ending, workspaceGone } from './ending.js';
import { budgetLeft, pauseAgents } from './holds.js';
import { readNews } from './intake.js';
import { trackerFor } from '../run/orphans.js';
import { hatPrompt, renderPrompt } from './prompt.js';
import { withinScope } from './routing.js';
import type { Run, Turn } from './run.js';
import type { Note } from './run-state.js';
import { PROMPT_FILE } from '../run/state-files.js';
import type { HatResult, HatSetting, LoopEvent } from './supervisor.js';
import { makeAgentShims } from '../run/shims.js';
import { RALPH } from './topics.js';

const MAX_REASON = 500;

/** What came of one agent and its checks. */
export interface Attempt {
  result: HatResult;
  /** What it wrote to the events file. */
  written: LoopEvent[];
  /** The hat's default, if that is published for it. */
  fallback?: LoopEvent;
  /** Ralph has declared the work done. */
  isCompletion?: boolean;
  /** It printed nothing. */
  isSilent?: boolean;
  /** The run cannot go on. */
  ending?: Ending;
}

interface Assignment extends Turn {
  backend: Backend;
  setting: HatSetting;
  notes: Note[];
}

interface Limits {
  env: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
}

const STOPPED: HatResult = { kind: 'interrupted', reason: 'It was stopped.' };

/** Runs a hat's agent and then its checks. */
export function attempt(run: Run, assignment: Assignment): Promise<Attempt> {
  return withAnySignal([run.signal, assignment.setting.signal], async (signal) => {
    const env = await environmentFor(run, assignment);
    const seconds = run.config.hats[assignment.hat]?.timeout || DEFAULT_HAT_TIMEOUT_SECONDS;
    const limits = { env, timeoutMs: seconds * 1000, signal };
    const end = await wear(run, assignment, limits);
    const ending = workspaceGone(run.workspace);
    if (ending) return { written: [], result: STOPPED, ending };
    const claim = await claimOf(run, assignment, end, signal);
    return isCheckDue(assignment.hat, claim) ? check(run, assignment, claim, limits) : claim;
  });
}

/** What an agent's end and its events amount to, before any check. */
async function claimOf(
  run: Run,
  { hat, backend }: Assignment,
  end: AgentEnd,
  signal: AbortSignal,
): Promise<Attempt> {
  const news = await readNews(run, true);
  const written = withinScope(run, hat, news.events);
  if (end.failure !== undefined) {
    const reason = truncate(redactor(run.ctx.env)(end.failure), MAX_REASON);
    if (signal.aborted) return { written, result: STOPPED };
    if (end.refusal || end.isOutOfBudget) return { written, ...refused(run, backend, end, reason) };
    return { written, result: { kind: 'failed', reason } };
  }
  const topic = run.config.hats[hat]?.default_publishes;
  // A broken line may have been the very event that the default is not.
  const isDefault = topic && written.length === 0 && !news.hasBrokenLines;
  const fallback = isDefault ? { topic, payload: '' } : undefined;
  return {
    written,
    fallback,
    result: { kind: 'succeeded', events: fallback ? [fallback] : written },
    isCompletion: hat === RALPH && (await declaresCompletion(run, written, end.lastLine)),
    isSilent: end.lastLine === '',
  };
}

function isCheckDue(hat: string, { result, written, isCompletion }: Attempt): boolean {
  if (result.kind === 'interrupted') return false;
  if (hat === RALPH) return isCompletion ?? false;
  return (written.length > 0 || result.kind === 'succeeded') && claimsSuccess(written);
}

async function check(
  run: Run,
  { hat, setting }: Assignment,
  claim: Attempt,
  limits: Limits,
): Promise<Attempt> {
  const checks = checksFor(run.config, hat, run.workspace, setting.checks);
  if (checks.length === 0) return claim;
  const failed = await runChecks(run.ctx, checks, { ...limits, workspace: run.workspace });
  // What a check writes to the events file is nobody's event.
  await readNews(run, true);
  if (!failed) return claim;
  const { written } = claim;
  if (limits.signal.aborted) return { written, result: STOPPED };
  return { written, result: { kind: 'check-failed', ...failed, events: written } };
}

async function wear(
  run: Run,
  { hat, events, backend, setting, notes }: Assignment,
  limits: Limits,
): Promise<AgentEnd> {
  const { ctx, config, workspace, ledger } = run;
  const parts = [
    ...(setting.parts ?? []),
    ...notes.map(({ title, text }) => ({ title, text, scope: 'loop' })),
  ];
  const codeHats = [...run.codeHats.keys()];
  const prompt = await hatPrompt(ctx, {
    config,
    workspace,
    hat,
    events,
    parts,
    codeHats,
    backend: backend.name,
  });
  let charged = 0;
  const end = await runAgent(ctx, {
    ...limits,
    backend,
    cwd: workspace,
    prompt: renderPrompt(prompt),
    promptFile: join(workspace, PROMPT_FILE),
    disallowedTools: config.hats[hat]?.disallowed_tools ?? [],
    silenceMs: silenceLimitMs(config, backend.name),
    budgetUsd: budgetLeft(run),
    track: trackerFor(workspace),
    onCost: (usd) => {
      ledger.add(usd - charged);
      charged = usd;
    },
  });
  await ledger.saved();
  return end;
}

async function environmentFor(
  run: Run,
  { hat, backend }: Assignment,
): Promise<Record<string, string>> {
  const { ctx, workspace, configFile = LOOP_CONFIG_FILE } = run;
  // An agent may have cleaned them away.
  if (!run.shims || !existsSync(run.shims)) run.shims = await makeAgentShims(ctx, workspace);
  const { shims } = run;
  return {
    ...backend.env,
    PATH: [shims, backend.env.PATH || '/usr/bin:/bin'].join(delimiter),
    RALPH_BIN: join(shims, 'ralph'),
    RALPH_CONFIG: resolve(workspace, configFile),
    RALPH_WORKSPACE_ROOT: workspace,
    RALPH_EVENTS_FILE: run.log.file,
    BOTMINTER_HAT: hat,
    BOTMINTER_ITERATION: String(run.state.iteration),
  };
}

function refused(
  run: Run,
  backend: Backend,
  { refusal }: AgentEnd,
  reason: string,
): Omit<Attempt, 'written'> {
  const result = { kind: 'interrupted', reason } as const;
  if (!refusal) return { result: { ...result, reason: 'The budget ran out.' } };
  // Nothing was served, so nothing counts towards max_iterations.
  run.state.iteration -= 1;
  if (refusal.kind === 'limit') {
    pauseAgents(run, 'the model is at a usage limit', refusal.resetAt);
    return { result };
  }
  const fix = `Check ${backend.login?.variables[0] ?? 'its credential'}, or log in again.`;
  return {
    result,
    ending: { reason: 'auth_failed', message: `Authentication failed (${reason}). ${fix}` },
  };
}
