import type * as z from 'zod';
import type { Finding } from '../../support/finding.js';
import { normalizeText } from '../../support/text.js';
import type { ParsedYaml } from '../../support/yaml.js';
import { FENCE_ADVICE } from '../../support/yaml-paste.js';
import { MAX_BOARD_FILE_BYTES } from '../limits.js';
import { type Header, looksLikeHeader, readHeader, readMarked } from '../markup.js';
import { checkFields } from './front-matter.js';
import { HEADER_EXAMPLE, type Section } from './unread-replies.js';

export const BOARD_DIR = '.github-sim';
export const ISSUES_DIR = `${BOARD_DIR}/issues`;
export const TOO_LARGE = `The file is over the limit of ${MAX_BOARD_FILE_BYTES} bytes. Shorten it.`;

const FOLDERS = ['issues', 'milestones', 'pulls'];
const ATTACHMENT = /\.(?:png|jpe?g|gif|svg|webp|pdf|mp4|mov|webm|zip|log|patch|diff|csv)$/i;

/** An issue, milestone or pull file. `value` is its front matter, if that can be read. */
export interface BoardFile<T> extends ParsedYaml<T> {
  body: Section;
  comments: (Header & Section)[];
}

/** False for what else people keep in the board's folders, such as a README or a `.gitkeep`. */
export function isBoardFile(path: string): boolean {
  return /(^|\/)(?!readme\.md$)[^./][^/]*\.md$/i.test(path);
}

/** Why a file that looks meant for the board is not read. `path` starts below the board's folder. */
export function whyStray(path: string): string | undefined {
  const [folder = '', ...rest] = path.split('/');
  const name = rest.at(-1) ?? folder;
  if (/^(?:\.(?!\d)|readme\b)/i.test(name) || ATTACHMENT.test(name)) return undefined;
  const number = /^[.#]?(\d{1,15})(?!\d)/.exec(name)?.[1];
  if (!FOLDERS.includes(folder) || rest.length === 0) {
    return number && `This file is not read. An issue belongs at ${ISSUES_DIR}/${number}.md.`;
  }
  if (isBoardFile(name)) return undefined;
  const proper = folder === 'milestones' ? '<name>' : (number ?? '<number>');
  return `This file is not read, because of its name. Name it ${proper}.md, or move it out of ${folder}/.`;
}

/** Reads a board file without throwing. Findings carry their line and column. */
export function checkBoardFile<T>(
  source: string,
  schema: z.ZodType<T>,
  file: string,
): BoardFile<T> {
  if (Buffer.byteLength(source) > MAX_BOARD_FILE_BYTES) return unreadable(file, TOO_LARGE);
  const lines = normalizeText(source).split('\n');
  const open = lines.findIndex((line) => line.trim() !== '');
  if (lines[open]?.trim() !== '---') return unreadable(file, whyNoFields(lines[open]), open + 1);
  const close = lines.findIndex((line, index) => index > open && endsFields(line));
  if (close < 0) return unreadable(file, "The front matter never ends. Put a '---' line after it.");

  const fields = checkFields(lines.slice(open + 1, close), schema, file, open + 1);
  const body = { start: close + 1, lines: [] as string[] };
  const comments: (Header & typeof body)[] = [];
  lines.slice(close + 1).forEach((line, index) => {
    const next = close + index + 2;
    const header = readHeader(line);
    if (header) return void comments.push({ ...header, start: next, lines: [] });
    if (looksLikeHeader(line)) fields.findings.push(badHeader(file, next));
    (comments.at(-1) ?? body).lines.push(line);
  });
  return {
    ...fields,
    body: { ...body, ...readMarked(body.lines) },
    comments: comments.map((comment) => ({ ...comment, ...readMarked(comment.lines) })),
  };
}

function endsFields(line: string): boolean {
  return /^(?:---|\.\.\.)\s*$/.test(line);
}

function whyNoFields(first = ''): string {
  if (/^\s*(?:```|~~~)/.test(first)) return FENCE_ADVICE;
  if (/^-?[–—][-–—]?$/.test(first.trim())) {
    return "An editor has turned the '---' round the front matter into a dash. Type three hyphens.";
  }
  return "No front matter. Start the file with its fields between two '---' lines.";
}

function badHeader(file: string, line: number): Finding {
  const message = `This line starts no comment. Write it like ${HEADER_EXAMPLE}.`;
  return { severity: 'error', file, line, column: 1, message };
}

function unreadable<T>(file: string, reason: string, line = 1): BoardFile<T> {
  const findingAt: ParsedYaml<T>['findingAt'] = (_, severity, message) => ({
    severity,
    file,
    line: Math.max(line, 1),
    column: 1,
    message,
  });
  const findings = [findingAt([], 'error', reason)];
  return {
    value: undefined,
    raw: undefined,
    findings,
    findingAt,
    body: { text: '', lines: [], start: 0 },
    comments: [],
  };
}
