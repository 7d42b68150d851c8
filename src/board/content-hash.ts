import { createHash } from 'node:crypto';
import type { Issue } from './board.js';

/** Changes when a person edits what an issue asks for. */
export function contentHash({ title, body }: Pick<Issue, 'title' | 'body'>): string {
  return createHash('sha256').update(`${title}\n${body.trim()}`).digest('hex').slice(0, 12);
}
