import type * as z from 'zod';
import { UserError } from './errors.js';
import { readText } from './files.js';

const MAX_STATE_BYTES = 64 * 1024 * 1024;

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** One of our own state files; undefined if it is missing or damaged. */
export async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await readText(path, MAX_STATE_BYTES).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  return schema.safeParse(parseJson(text ?? '')).data;
}
