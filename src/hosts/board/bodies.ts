import { normalizeText, truncate } from '../../support/text.js';
import type { Issue, NewIssue, TeamComment } from '../../board/board.js';
import type { Marked } from '../../board/change.js';
import {
  badge,
  escapeText,
  formatMarker,
  type Marker,
  readHeader,
  readMarked,
  signature,
  unescapeLines,
} from '../../board/markup.js';

/** GitHub's limit, which is the lowest. */
const MAX_CHARS = 65_536;
const PARENT_LINE = /^\s*parent:\s*#(\d{1,9})\s*$/i;

/** The header has no `@`, which would notify whoever has the role's name as a login. */
export function formatTeamComment(
  { role, emoji, body, marker }: Marked<TeamComment>,
  time: string,
): string {
  const header = `### ${badge(emoji) ?? '🤖'} ${signature(role)} — ${time}`;
  return truncate(`${header}\n${formatMarker(marker)}\n\n${escapeText(body)}`, MAX_CHARS);
}

export function formatBody({
  body,
  parent,
  marker,
}: Pick<NewIssue, 'body' | 'parent'> & { marker?: Marker }): string {
  const parts = [marker && formatMarker(marker), parent && `Parent: #${parent}`, escapeText(body)];
  return truncate(parts.filter(Boolean).join('\n\n'), MAX_CHARS);
}

/** The body after a person's edit of its text, which keeps the marker and the parent. */
export function rewrittenBody(issue: Issue, marker: Marker | undefined, text: string): string {
  if (marker) return formatBody({ body: text, parent: marker.parent, marker });
  const isLost = parentLineIn(text.split('\n')) === undefined;
  return formatBody({
    body: text,
    parent: isLost ? parentLineIn(issue.body.split('\n')) : undefined,
  });
}

/** Where the author may not mark, a marker is text like any other. */
export function readComment(
  body: string,
  mayMark: boolean,
): { role?: string; marker?: Marker; text: string } {
  const lines = normalizeText(body).split('\n');
  const header = readHeader(lines[0] ?? '');
  const marked = mayMark ? readMarked(header ? lines.slice(1) : lines) : undefined;
  return marked?.marker ? { role: header?.name, ...marked } : { text: unescapeLines(lines) };
}

export function readBody(
  body: string,
  mayMark: boolean,
): { parent?: number; marker?: Marker; text: string } {
  const lines = normalizeText(body).split('\n');
  // A stranger must not be able to hold an epic open with a child of their own.
  if (!mayMark) return { text: unescapeLines(lines) };
  const { marker, text } = readMarked(lines);
  // A child starts with the line that `formatBody` adds for people to see.
  if (marker)
    return { marker, parent: marker.parent, text: text.replace(/^Parent: #\d+(\n\n|$)/, '') };
  return { parent: parentLineIn(lines), text };
}

/** Whoever wrote it. Whether they may name a parent is for the caller to find out. */
export function parentNamedIn(body: string): number | undefined {
  return readBody(body, true).parent;
}

function parentLineIn(lines: readonly string[]): number | undefined {
  const [named] = lines.flatMap((line) => PARENT_LINE.exec(line)?.[1] ?? []);
  return Number(named) || undefined;
}
