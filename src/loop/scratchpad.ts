import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { unlessMissing } from '../support/files.js';
import { normalizeText } from '../support/text.js';
import type { LoopConfig } from './config-schema.js';

const MAX_BYTES = 16_000;

export interface Scratchpad {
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
  const file = await unlessMissing(open(resolve(workspace, path)));
  try {
    const found = await file?.stat();
    if (!file || !found?.isFile()) return { path, text: '', isCut: false };
    const position = Math.max(0, found.size - MAX_BYTES);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_BYTES), 0, MAX_BYTES, position);
    const text = normalizeText(buffer.toString('utf8', 0, bytesRead)).replace(/^\uFFFD+/, '');
    return { path, text: text.trim(), isCut: position > 0 };
  } finally {
    await file?.close();
  }
}

/** Whether it lists items, and every one is done or dropped. */
export function isTickedOff({ text, isCut }: Scratchpad): boolean {
  const marks = [...text.matchAll(/^[ \t]*(?:[-*+] +|\d+[.)] +)?\[(.?)\](?!\()/gm)];
  return !isCut && marks.length > 0 && marks.every(([, mark = '']) => /[x~]/i.test(mark));
}
