import { existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { encodingOf, normalizeText } from '../support/text.js';
import type { LoopConfig } from './config/schema.js';

const MAX_BYTES = 16_000;

interface Scratchpad {
  /** As the config has it. */
  path: string;
  /** Its end, if it is long. */
  text: string;
  isCut: boolean;
}

/** A hat's scratchpad; undefined if it is turned off. */
export async function readScratchpad(
  workspace: string,
  config: LoopConfig,
  hat: string,
): Promise<Scratchpad | undefined> {
  const { enabled, path } = config.hats[hat]?.scratchpad ?? config.core.scratchpad;
  if (!enabled) return undefined;
  const full = resolve(workspace, path);
  const found = existsSync(full) && statSync(full);
  // Opening a named pipe would block for ever.
  if (!found || !found.isFile()) return { path, text: '', isCut: false };
  const file = await open(full);
  try {
    const position = Math.max(0, found.size - MAX_BYTES);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_BYTES), 0, MAX_BYTES, position);
    const { buffer: start } = await file.read(Buffer.alloc(2), 0, 2, 0);
    const tail = new TextDecoder(encodingOf(start)).decode(buffer.subarray(0, bytesRead));
    const text = normalizeText(tail).replace(/^\uFFFD+/, '');
    return { path, text: text.trim(), isCut: position > 0 };
  } finally {
    await file.close();
  }
}

/** Whether it lists items, and every one is done or dropped. */
export function isTickedOff({ text, isCut }: Scratchpad): boolean {
  const marks = [...text.matchAll(/^[ \t]*(?:[-*+] +|\d+[.)] +)?\[(.?)\](?!\()/gm)];
  return !isCut && marks.length > 0 && marks.every(([, mark = '']) => /[x~]/i.test(mark));
}
