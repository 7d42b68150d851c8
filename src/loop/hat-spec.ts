import { delimiter, join, resolve } from 'node:path';
import type { Check } from '../run/checks.js';
import { DEFAULT_PATH } from '../run/environment.js';
import { renderPrompt } from '../run/prompt.js';
import type { HatSpec } from '../run/run-hat.js';
import type { Reach } from '../run/sandbox/bubblewrap.js';
import { confinedEnvironment } from '../run/sandbox/keys.js';
import { makeAgentShims } from '../run/shims.js';
import { startFolder } from '../run/start-folder.js';
import { PROMPT_FILE } from '../run/state-files.js';
import type { Context } from '../support/context.js';
import { LOOP_CONFIG_FILE } from '../support/file-names.js';
import { backendFor, silenceLimitMs } from './backends.js';
import { DEFAULT_HAT_TIMEOUT_SECONDS, type LoopConfig } from './config/schema.js';
import { hatPrompt, type PromptRequest } from './prompt.js';

export interface HatRequest extends PromptRequest {
  /** The workspace that keeps the shims and the records. For a job, `dir` is another folder. */
  workspace: string;
  configFile?: string | undefined;
  eventsFile: string;
  iteration: number;
  reach: Reach;
}

/** A hat of ralph.yml, made ready for `runHat`. */
export type PreparedHat = Omit<HatSpec, 'allowance'>;

/** Where and how a hat's commands run. */
export type PlacedHat = Omit<PreparedHat, 'prompt'>;

export async function prepareHat(ctx: Context, request: HatRequest): Promise<PreparedHat> {
  const placed = await placeHat(ctx, request);
  const parts = await hatPrompt(ctx, { ...request, backend: placed.backend });
  const startIn = startFolder(placed.backend, request.dir, request.checkout);
  return { ...placed, startIn, prompt: renderPrompt(parts) };
}

/** It reads nothing in the hat's folder, so it is safe after an agent has been there. */
export async function placeHat(ctx: Context, request: HatRequest): Promise<PlacedHat> {
  const { config, hat, dir, workspace, reach, configFile = LOOP_CONFIG_FILE } = request;
  const backend = await backendFor(ctx, config, hat, dir);
  const shims = await makeAgentShims(ctx, workspace);
  return {
    hat,
    backend,
    workspace,
    cwd: dir,
    reach: { ...reach, read: [...(reach.read ?? []), shims] },
    promptFile: join(dir, PROMPT_FILE),
    disallowedTools: config.hats[hat]?.disallowed_tools ?? [],
    timeoutMs: hatTimeoutMs(config, hat),
    silenceMs: silenceLimitMs(config, backend.name),
    env: {
      ...(ctx.sandbox ? confinedEnvironment(backend) : backend.env),
      PATH: [shims, backend.env.PATH || DEFAULT_PATH].join(delimiter),
      RALPH_BIN: join(shims, 'ralph'),
      RALPH_CONFIG: resolve(dir, configFile),
      RALPH_WORKSPACE_ROOT: dir,
      RALPH_EVENTS_FILE: request.eventsFile,
      BOTMINTER_HAT: hat,
      BOTMINTER_ITERATION: String(request.iteration),
    },
  };
}

function hatTimeoutMs(config: LoopConfig, hat: string): number {
  return (config.hats[hat]?.timeout || DEFAULT_HAT_TIMEOUT_SECONDS) * 1000;
}

/** The commands that must pass after a hat: its own, else the loop's. */
export function backpressureOf(config: LoopConfig, hat: string): string[] {
  return config.hats[hat]?.backpressure_commands ?? config.backpressure_commands;
}

/** Those commands, to run where and as the hat's agent did. */
export function backpressureChecks(
  config: LoopConfig,
  { hat, cwd, env, reach, checkout, services }: PlacedHat,
): Check[] {
  const timeoutMs = hatTimeoutMs(config, hat);
  return backpressureOf(config, hat).map((command) => {
    return { kind: 'check', command, cwd, env, timeoutMs, reach, checkout, services };
  });
}
