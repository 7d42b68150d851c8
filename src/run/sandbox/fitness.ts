import { isSecretName } from '../../support/secrets.js';
import type { Backend } from '../backend.js';
import { CLOUD_VARIABLES } from '../backend-table.js';
import { withCodexKey } from '../clis/codex-login.js';
import { isSwitchedOn } from '../environment.js';
import { guardedKeys } from './providers.js';

/** Codex and Gemini take these only if a file in the home folder tells them to. */
const NEED_A_LOGIN = ['OPENAI_API_KEY', 'GOOGLE_API_KEY'];

/** The credentials that a confined agent of this backend has itself, as the gateway has no route for them. */
export function ownKeys({ name, env }: Backend): string[] {
  const guarded = guardedKeys(name, env);
  const isGuarded = (variable: string): boolean =>
    guarded.some((each) => env[each] === env[variable]);
  return Object.keys(env).filter(
    (variable) =>
      isSecretName(variable) && !/^\d*$/.test(env[variable] ?? '') && !isGuarded(variable),
  );
}

/** Why the sandbox might break a backend, and how to confine it all the same. */
export function whyUnfit(backend: Backend): string | undefined {
  const { name, login } = backend;
  const env = name === 'codex' ? withCodexKey(backend.env) : backend.env;
  const insist =
    "give it what it needs with sandbox.read and sandbox.hosts, and set the mode 'required'";
  if (name === 'custom')
    return `A custom command may need any file of this machine. To confine it, ${insist}.`;
  const cloud = Object.keys(CLOUD_VARIABLES).find((variable) => isSwitchedOn(env[variable]));
  if (cloud)
    return `With ${cloud}, ${name} may log in with files of this machine. To confine it, ${insist}.`;
  const isLoggedIn = login
    ? login.variables.some(
        (variable) => isSecretName(variable) && env[variable] && !NEED_A_LOGIN.includes(variable),
      )
    : ownKeys(backend).length > 0;
  if (isLoggedIn) return undefined;
  const fix =
    name === 'claude'
      ? "ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from 'claude setup-token'"
      : (login?.variables[0] ?? "the variable with its model's key");
  return `${name} has no credential in the environment, and the sandbox would hide a login in your home folder. Set ${fix}.`;
}
