import { shortHash } from '../support/hash.js';
import type { Issue } from './board.js';

/** Changes when a person edits what an issue asks for. */
export function contentHash({ title, body }: Pick<Issue, 'title' | 'body'>): string {
  return shortHash(`${title}\n${body.trim()}`);
}
