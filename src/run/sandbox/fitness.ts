import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import which from 'which';
import type { Context } from '../../support/context.js';
import { isSecretName } from '../../support/secret-values.js';
import type { Backend } from '../backend.js';
import { CLOUD_VARIABLES } from '../backend-table.js';
import { withCodexKey } from '../clis/codex-login.js';
import { isSwitchedOn, OPENCODE_SETTINGS } from '../environment.js';
import { unguardedKeys, withheldAdvice, withheldKeys } from './keys.js';
import { guardedKeys } from './providers.js';

/** Codex and Gemini take these only if a file in the home folder tells them to. */
const NEED_A_LOGIN = ['OPENAI_API_KEY', 'GOOGLE_API_KEY'];

const INSTALLERS = { 'apt-get': 'install', dnf: 'install', zypper: 'install', pacman: '-S' };

/** The credentials that a confined agent has itself: the gateway has no route for them, and its config names them. */
export function ownKeys(backend: Backend): string[] {
  return unguardedKeys(backend).filter((variable) => backend.named.includes(variable));
}

/** The path of bubblewrap, which may yet not work. Otherwise the problem and its fix. */
export function findBubblewrap({ cwd, env }: Context): { bwrap: string } | { problem: string } {
  if (process.platform !== 'linux') return { problem: 'The sandbox works only on Linux.' };
  const found = which.sync('bwrap', { path: env.PATH ?? '', nothrow: true });
  if (found !== null) return { bwrap: resolve(cwd, found) };
  const installer = Object.entries(INSTALLERS).find(([name]) => existsSync(`/usr/bin/${name}`));
  const command = installer?.join(' ') ?? 'apt-get install';
  return { problem: `bubblewrap is not installed. Run 'sudo ${command} bubblewrap'.` };
}

/** Takes a few milliseconds, where `probeSandbox` also starts Node and each CLI. */
export function stillStarts(bwrap: string): Promise<boolean> {
  const args = ['--unshare-all', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'];
  return new Promise((done) => {
    execFile(bwrap, args, { env: {}, timeout: 10_000 }, (error) => done(error === null));
  });
}

/**
 * Why a backend would have no login in the sandbox, and the fix. Most may also work with none, or
 * with one that `sandbox.read` shows, which a team says by requiring the sandbox.
 */
export function whyUnfit(backend: Backend, isRequired: boolean): string | undefined {
  const { name, login, problem } = backend;
  if (name === 'custom' || problem?.kind === 'cli') return undefined;
  const env = name === 'codex' ? withCodexKey(backend.env) : backend.env;
  const cloud = Object.keys(CLOUD_VARIABLES).find((variable) => isSwitchedOn(env[variable]));
  const hasKey = guardedKeys(name, env).length + ownKeys(backend).length > 0;
  // Without its settings, opencode would work with another model in silence.
  const lacksSettings = withheldKeys(backend).includes(OPENCODE_SETTINGS);
  const withheld = (cloud || !hasKey || lacksSettings) && withheldAdvice(backend);
  if (withheld) return `${name} must hold its own key. ${withheld}`;
  if (isRequired && (name !== 'claude' || cloud)) return undefined;
  if (cloud)
    return `With ${cloud}, ${name} may log in with files that the sandbox hides. Name any in sandbox.read, and set the mode 'required'.`;
  const isLoggedIn = login
    ? login.variables.some(
        (variable) => isSecretName(variable) && env[variable] && !NEED_A_LOGIN.includes(variable),
      )
    : hasKey;
  if (isLoggedIn) return undefined;
  const fix =
    name === 'claude'
      ? "ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from 'claude setup-token'"
      : (login?.variables[0] ?? "the variable with its model's key");
  const keyless = name === 'claude' ? '' : " If it needs none, set the mode 'required'.";
  return `${name} has no credential in the environment, and the sandbox would hide a login in your home folder. Set ${fix}, and launch again.${keyless}`;
}
