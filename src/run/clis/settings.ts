import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import stripJsonComments from 'strip-json-comments';
import { readAgentFile } from '../../support/agent-files.js';
import type { Reporter } from '../../support/context.js';
import { messageOf, UserError } from '../../support/errors.js';
import { decodeText } from '../../support/text.js';

export type Settings = Record<string, unknown>;

export function isSettings(value: unknown): value is Settings {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** JSON, in which some of these CLIs allow comments and trailing commas. */
export function parseSettings(text: string): Settings {
  const parsed: unknown = JSON.parse(
    stripJsonComments(text, { trailingCommas: true }).trim() || '{}',
  );
  if (!isSettings(parsed)) throw new SyntaxError('It must be an object, in braces.');
  return parsed;
}

/** A file that cannot be used is left out, with a warning: the hat may be the one to fix it. */
export async function readSettings(report: Reporter, dir: string, name: string): Promise<Settings> {
  try {
    const bytes = await readAgentFile(dir, name);
    return bytes ? parseSettings(decodeText(bytes)) : {};
  } catch (error) {
    if (!(error instanceof UserError || error instanceof SyntaxError)) throw error;
    // The parser's message may quote a token from the file.
    const cause = messageOf(error).replace(/, (\.\.\.)?"[^]*/, '');
    report.warn(`The agent starts without ${join(dir, name)}, which cannot be read: ${cause}`);
    return {};
  }
}

/** Later values win. Maps are merged, and lists are joined. */
export function mergeSettings(...layers: Settings[]): Settings {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const old = merged.get(key);
    if (isSettings(old) && isSettings(value)) merged.set(key, mergeSettings(old, value));
    else merged.set(key, Array.isArray(old) && Array.isArray(value) ? old.concat(value) : value);
  }
  return Object.fromEntries(merged);
}

/** Returns the file's path. */
export async function writeSettings(dir: string, name: string, value: Settings): Promise<string> {
  await writeFile(join(dir, name), JSON.stringify(value));
  return join(dir, name);
}
