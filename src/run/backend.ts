import { join, resolve } from 'node:path';
import which from 'which';
import type { Environment } from '../support/context.js';
import { exists } from '../support/files.js';
import { oneLine } from '../support/text.js';
import {
  BACKEND_CHOICES,
  BACKEND_NAMES,
  BACKENDS,
  type BackendTraits,
  CUSTOM_VARIABLES,
  isBackendName,
} from './backend-table.js';
import { agentEnvironment, DEFAULT_PATH } from './environment.js';

/** A backend as a config asks for it. */
export interface BackendChoice {
  /** A name from the table, `auto` or `custom`. */
  type: string;
  command?: string;
  /** A Kiro agent. */
  agent?: string;
  args?: string[];
  prompt_mode?: 'arg' | 'stdin';
  prompt_flag?: string;
  env?: Record<string, string>;
  /** For `auto`: the names to try, in order. */
  candidates?: string[];
}

/** A backend that is ready to start, if `problem` is not of the kind `cli`. */
export interface Backend extends BackendTraits {
  name: string;
  /** The whole environment of its process. */
  env: Record<string, string>;
  /** The variables that its config sets. */
  named: string[];
  problem?: BackendProblem;
}

export interface BackendProblem {
  /** A credential can live where we do not look, so that kind is a strong hint and no proof. */
  kind: 'cli' | 'credential';
  message: string;
}

/** Works out a backend's command line and environment, and whether it can run here. */
export async function resolveBackend(
  choice: BackendChoice,
  env: Environment,
  cwd: string,
): Promise<Backend> {
  if (choice.type === 'auto') return firstInstalled(choice, env, cwd);
  const unknown = unknownBackend(choice.type);
  if (unknown) return unusable(choice, unknown);
  const traits = traitsOf(choice);
  const backend = {
    ...traits,
    name: choice.type,
    env: agentEnvironment(env, traits.variables, choice.env),
    named: Object.keys(choice.env ?? {}),
  };
  return { ...backend, problem: missingCli(backend, cwd) ?? (await missingLogin(backend)) };
}

/** What is wrong with a backend's name, if anything. */
export function unknownBackend(name: string): string | undefined {
  if (BACKEND_CHOICES.includes(name)) return undefined;
  return `There is no backend '${oneLine(name)}'. Choose from: ${BACKEND_CHOICES.join(', ')}.`;
}

function traitsOf(choice: BackendChoice): BackendTraits {
  const args = [...(choice.agent ? ['--agent', choice.agent] : []), ...(choice.args ?? [])];
  if (isBackendName(choice.type)) {
    const named: BackendTraits = BACKENDS[choice.type];
    return { ...named, command: choice.command ?? named.command, args: [...named.args, ...args] };
  }
  return {
    command: choice.command ?? '',
    args,
    promptMode: choice.prompt_mode ?? 'arg',
    promptFlag: choice.prompt_flag,
    variables: CUSTOM_VARIABLES,
  };
}

async function firstInstalled(
  choice: BackendChoice,
  env: Environment,
  cwd: string,
): Promise<Backend> {
  const names = (choice.candidates ?? BACKEND_NAMES).filter(isBackendName);
  for (const type of names) {
    const backend = await resolveBackend({ ...choice, type }, env, cwd);
    if (backend.problem?.kind !== 'cli') return backend;
  }
  const message = `The backend 'auto' found none of ${names.join(', ')} on PATH. Install one of them.`;
  return unusable(choice, message);
}

function unusable(choice: BackendChoice, message: string): Backend {
  const problem = { kind: 'cli' as const, message };
  return { ...traitsOf(choice), name: choice.type, env: {}, named: [], problem };
}

function missingCli(backend: Backend, cwd: string): BackendProblem | undefined {
  const { command, install, env } = backend;
  const isPath = command.includes('/');
  const path = env.PATH || DEFAULT_PATH;
  if (which.sync(isPath ? resolve(cwd, command) : command, { path, nothrow: true })) return;
  const cause = isPath ? 'is not an executable file' : 'is not on PATH';
  const fix = install ? `Install it with: ${install}` : 'Install it, or choose another backend.';
  return { kind: 'cli', message: `The agent CLI '${command}' ${cause}. ${fix}` };
}

async function missingLogin({ login, command, env }: Backend): Promise<BackendProblem | undefined> {
  if (!login || login.variables.some((name) => env[name])) return;
  for (const file of login.files) if (await exists(join(env.HOME ?? '/', file))) return;
  return {
    kind: 'credential',
    message: `Found no credential for '${command}'. Set ${login.variables[0]}, or, for agents outside the sandbox, log in with '${command}'.`,
  };
}
