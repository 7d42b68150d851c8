import type { Environment } from '../../support/context.js';
import { redactor } from '../../support/secrets.js';

// A password such as `postgres` turns up in honest code.
const SHORTEST_TOKEN = 20;

/** The name of a secret variable whose value is in what an agent wrote. It holds the model's key. */
export function secretIn(env: Environment, written: Buffer): string | undefined {
  const mask = redactor(env);
  const isToken = (value: string): boolean =>
    value.length >= SHORTEST_TOKEN && !value.startsWith('/') && mask(value) !== value;
  return Object.keys(env).find((name) => {
    const value = env[name]?.trim() ?? '';
    return isToken(value) && written.includes(value);
  });
}
