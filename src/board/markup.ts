import * as z from 'zod';
import { parseJson } from '../support/json.js';
import { normalizeText, oneLine } from '../support/text.js';
import type { Binding } from './board.js';
import { readTimestamp } from './timestamp.js';

const markerSchema = z.object({
  /** Which part of which change this is; a replay skips the parts that it finds. */
  step: z.string(),
  /** The status that the change left the issue in. */
  status: z.string().optional(),
  parent: z.int().optional(),
  /** In a file, how long the comment was, which tells what someone has typed below it. */
  letters: z.int().optional(),
  note: z.record(z.string(), z.unknown()).optional(),
});

/** Hidden in each comment and issue that the team writes. */
export type Marker = z.infer<typeof markerSchema>;

export interface Header {
  name: string;
  /** Headed `@name` rather than by a hat's emoji and role. */
  isSigned: boolean;
  createdAt: string;
}

const MAX_HEADER_CHARS = 300;
const HEADER =
  /^ {0,3}### *(?:(@)|[^\p{L}\p{N}\s@]+ +)(\S.*?)(?: +(?:\p{Pd}+|−) *| *[—–] *)(\d{4}-[\w:.,+ -]*)$/u;
const NEAR_HEADER = /^\s{0,3}(?:###\s{0,8}@|#{1,6}\s.{1,120}\d{4}-\d\d-\d\dT\d)/;
const MARKER = /^(?:[^\p{L}\p{N}\s\\>]{1,32} )?<!-- botminter (\{.*\}) -->\s*$/su;
const BINDING = /\n<!-- answers ([\w-]{1,80}) via (cli|console) -->$/;

export function readHeader(line: string): Header | undefined {
  if (line.length > MAX_HEADER_CHARS || !line.includes('###')) return undefined;
  const [, at, name = '', time = ''] = HEADER.exec(line.replace(/\s/g, ' ')) ?? [];
  // Without an `@`, a heading such as `### 📅 Meeting — 2026-03-01` stays a heading.
  const createdAt = at || time.includes(':') ? readTimestamp(time) : undefined;
  return createdAt ? { name: name.trim(), isSigned: at !== undefined, createdAt } : undefined;
}

/** True for a line that a reader would take for the start of a comment, well formed or not. */
export function looksLikeHeader(line: string): boolean {
  return NEAR_HEADER.test(line) || readHeader(line) !== undefined;
}

/** A name as it can stand in a header. */
export function signature(name: string): string {
  return oneLine(name.replace(/[@—–]/g, ' ')).slice(0, 100).trim() || 'unknown';
}

/** A hat's emoji, if it is one. */
export function badge(emoji = ''): string | undefined {
  return /^[^\p{L}\p{N}\p{ASCII}\s]{1,16}$/u.test(emoji) ? emoji : undefined;
}

export function formatMarker(marker: Marker): string {
  // Nothing in a note may end the HTML comment, or the line.
  const json = JSON.stringify(marker).replace(
    /[<>\u2028\u2029]|(?<=-)-/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `<!-- botminter ${json} -->`;
}

function readMarker(line: string): Marker | undefined {
  const json = MARKER.exec(line)?.[1];
  return json === undefined ? undefined : markerSchema.safeParse(parseJson(json)).data;
}

/** A body or a comment without its markup. A marker counts on the first line that is not blank. */
export function readMarked(lines: readonly string[]): { marker?: Marker; text: string } {
  const first = lines.findIndex((line) => line.trim() !== '');
  const marker = readMarker(lines[first] ?? '');
  return { marker, text: unescapeLines(marker ? lines.slice(first + 1) : lines) };
}

export function withBinding(text: string, { request, via }: Binding): string {
  return `${text}\n\n<!-- answers ${request} via ${via} -->`;
}

/** A person's comment, apart from the binding that ends it. */
export function readBound(text: string): { body: string; binding?: Binding } {
  const found = BINDING.exec(text);
  if (!found) return { body: text };
  const [, request = '', via] = found;
  return {
    body: text.slice(0, found.index).trimEnd(),
    binding: { request, via: via === 'cli' ? via : 'console' },
  };
}

/** Puts a backslash before each line that could pass for a header or a marker. */
export function escapeText(text: string): string {
  return trimBlankLines(normalizeText(text).split('\n'))
    .split('\n')
    .map((line) => (isMarkup(line) ? `\\${line}` : line))
    .join('\n');
}

export function unescapeLines(lines: readonly string[]): string {
  return trimBlankLines(
    lines.map((line) => (line.startsWith('\\') && isMarkup(line) ? line.slice(1) : line)),
  );
}

/** Lines that are escaped already are escaped again, so that any text reads back as written. */
function isMarkup(line: string): boolean {
  const bare = line.replace(/^\\+/, '');
  return looksLikeHeader(bare) || MARKER.test(bare);
}

function trimBlankLines(lines: readonly string[]): string {
  const hasText = (line: string): boolean => line.trim() !== '';
  return lines.slice(lines.findIndex(hasText), lines.findLastIndex(hasText) + 1).join('\n');
}
