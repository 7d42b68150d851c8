// How a prompt shows a discussion, on an issue and on a pull request alike.
import { plural } from '../support/text.js';

/** The newest texts that fit in `budget` characters, oldest first, after a note of those left out. */
export function newestWithin(texts: string[], budget: number): string[] {
  const cut = countLeftOut(texts, budget);
  const note = cut > 0 ? [`(Left out for length: ${plural(cut, 'earlier comment')}.)`] : [];
  return [...note, ...texts.slice(cut)];
}

/** How many of the oldest texts do not fit in `budget` characters. */
export function countLeftOut(texts: string[], budget: number): number {
  let room = budget;
  return texts.toReversed().filter((text) => (room -= text.length) < 0).length;
}

export function strangersNote(count: number): string[] {
  if (count === 0) return [];
  return [`(Left out: ${plural(count, 'comment')} from bots or people without write permission.)`];
}

/** The body is indented, so that no line of it can pass for the head of another comment. */
export function formatComment(who: string, createdAt: string, body: string): string {
  return `${who} (${createdAt}):\n${body.replace(/^(?=.)/gm, '  ')}`;
}
