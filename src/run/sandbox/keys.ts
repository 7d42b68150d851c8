import type { Backend } from '../backend.js';
import { isKeyName, OPENCODE_SETTINGS } from '../environment.js';
import { guardedKeys } from './providers.js';

/** A key that is written out in opencode's settings, and not as `{env:NAME}`. A local server's is a short word. */
const KEY_IN_SETTINGS = /"apiKey"\s*:\s*"([^"{]{16,})"/g;

/** The credentials in a backend's environment that the gateway has no route for. */
export function unguardedKeys({ name, env }: Backend): string[] {
  const guarded = guardedKeys(name, env).map((variable) => env[variable]);
  return Object.entries(env).flatMap(([variable, value]) => {
    const held =
      variable === OPENCODE_SETTINGS
        ? [...value.matchAll(KEY_IN_SETTINGS)].map(([, key = '']) => key)
        : [value].filter(() => isKeyName(variable) && !/^\d*$/.test(value));
    return held.some((key) => !guarded.includes(key)) ? variable : [];
  });
}

/** What a backend has in the sandbox, before the gateway's placeholders are put in. */
export function confinedEnvironment(backend: Backend): Record<string, string> {
  const withheld = withheldKeys(backend);
  const kept = Object.entries(backend.env).filter(([variable]) => !withheld.includes(variable));
  return { ...backend.quietEnv, ...Object.fromEntries(kept) };
}

/** Names the keys that a backend does not get, and the line that gives it them. */
export function withheldAdvice(backend: Backend): string | undefined {
  const keys = withheldKeys(backend);
  if (keys.length === 0) return undefined;
  const pairs = keys.map((key) => `${key}: '\${${key}}'`).join(', ');
  return `A confined agent does not get ${keys.join(', ')}, as it could read that. To allow it, put \`env: { ${pairs} }\` under cli in ralph.yml, and the model's host in sandbox.hosts in botminter.yml.`;
}

export function withheldKeys(backend: Backend): string[] {
  return unguardedKeys(backend).filter((variable) => !backend.named.includes(variable));
}
