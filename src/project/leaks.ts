import type { Environment } from '../support/context.js';
import { redactor } from '../support/secrets.js';

// A password such as `postgres` turns up in honest code.
const SHORTEST_TOKEN = 20;

/** What stands before an added line: in a file, in a patch, and in the patch of a merge or of a patch. */
const LINE_STARTS = ['', '+', '++'];

/** The name of a secret variable whose value is in what an agent wrote. It holds the model's key. */
export function secretIn(env: Environment, written: Buffer): string | undefined {
  const mask = redactor(env);
  const isToken = (value: string): boolean =>
    value.length >= SHORTEST_TOKEN && !value.startsWith('/') && mask(value) !== value;
  return Object.keys(env).find((name) => {
    const value = env[name]?.trim() ?? '';
    const forms = new Set(LINE_STARTS.map((start) => value.replaceAll('\n', `\n${start}`)));
    return isToken(value) && [...forms].some((form) => written.includes(form));
  });
}
