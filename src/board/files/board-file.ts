import type * as z from 'zod';
import type { Finding } from '../../support/finding.js';
import { normalizeText } from '../../support/text.js';
import { checkYaml, type ParsedYaml } from '../../support/yaml.js';
import { MAX_BOARD_FILE_BYTES } from '../limits.js';
import { type Header, looksLikeHeader, type Marker, readHeader, readMarked } from '../markup.js';

export const BOARD_DIR = '.github-sim';
export const ISSUES_DIR = `${BOARD_DIR}/issues`;
export const TOO_LARGE = `The file is over the limit of ${MAX_BOARD_FILE_BYTES} bytes. Shorten it.`;

export interface Section {
  marker?: Marker;
  text: string;
}

/** An issue, milestone or pull file. `value` is its front matter, if that has no error. */
export interface BoardFile<T> extends ParsedYaml<T> {
  body: Section;
  comments: (Header & Section)[];
}

/** False for what else people keep in the board's folders, such as a README or a `.gitkeep`. */
export function isBoardFile(path: string): boolean {
  return /(^|\/)(?!readme\.md$)[^./][^/]*\.md$/i.test(path);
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
  if (lines[open]?.trim() !== '---') {
    return unreadable(
      file,
      "No front matter. Start the file with its fields between two '---' lines.",
    );
  }
  const close = lines.findIndex((line, index) => index > open && /^(---|\.\.\.)[ \t]*$/.test(line));
  if (close < 0) return unreadable(file, "The front matter never ends. Put a '---' line after it.");

  const fields = checkFields(lines.slice(open + 1, close), schema, file, open + 1);
  const body: string[] = [];
  const comments: { header: Header; lines: string[] }[] = [];
  lines.slice(close + 1).forEach((line, index) => {
    const header = readHeader(line);
    if (header) return void comments.push({ header, lines: [] });
    if (looksLikeHeader(line)) fields.findings.push(badHeader(file, close + index + 2));
    (comments.at(-1)?.lines ?? body).push(line);
  });
  return {
    ...fields,
    body: readMarked(body),
    comments: comments.map((comment) => ({ ...comment.header, ...readMarked(comment.lines) })),
  };
}

/** People write `#3` for an issue, which YAML takes for the start of a comment. */
function checkFields<T>(
  lines: string[],
  schema: z.ZodType<T>,
  file: string,
  linesBefore: number,
): ParsedYaml<T> {
  const yaml = lines.map((line) => line.replace(/^(parent: +)#(?=\d+\s*$)/, '$1 ')).join('\n');
  const fields = checkYaml(yaml, schema, file, linesBefore);
  if (lines.some((line) => /^title: +[^\s"'][^#]* #\d/.test(line))) {
    const message = "title: all from the '#' on is read as a comment. Put the title in quotes.";
    fields.findings.push(fields.findingAt(['title'], 'warning', message));
  }
  return fields;
}

function badHeader(file: string, line: number): Finding {
  const message = "This line starts no comment. Write it like '### @name — 2026-03-01T09:00:00Z'.";
  return { severity: 'error', file, line, column: 1, message };
}

function unreadable<T>(file: string, reason: string): BoardFile<T> {
  const findingAt: ParsedYaml<T>['findingAt'] = (_, severity, message) => ({
    severity,
    file,
    line: 1,
    column: 1,
    message,
  });
  const findings = [findingAt([], 'error', reason)];
  return {
    value: undefined,
    raw: undefined,
    findings,
    findingAt,
    body: { text: '' },
    comments: [],
  };
}
