import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../support/context.js';

export function codexHome(env: Environment): string {
  return env.CODEX_HOME || join(env.HOME ?? '/', '.codex');
}

/** Codex ignores OPENAI_API_KEY. It gets that under its own name, unless that would replace a login. */
export function withCodexKey(env: Environment): Environment {
  const hasOwn = Boolean(env.CODEX_API_KEY) || existsSync(join(codexHome(env), 'auth.json'));
  return hasOwn || !env.OPENAI_API_KEY ? env : { ...env, CODEX_API_KEY: env.OPENAI_API_KEY };
}
