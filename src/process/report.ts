import { stripVTControlCharacters } from 'node:util';
import { normalizeText, oneLine } from '../support/text.js';
import { proseLines } from './prose.js';

const HEADING = /^ {0,3}(#{1,6}) +(?:(\d+)[.)] +)?([^\s:]+)(?: #?(\d+))?:(.*)$/;
const ANY_HEADING = /^ {0,3}(#{1,6})(?: +|(?=\p{L}))(.*)$/u;
const BOLD_LINE = /^\*\*([^*]+)\*\*\s*$/;
/** What a heading above the first child may start with, although it has a colon. */
const INTRODUCTION = /^(?:\w+ )?(?:plan|summary|overview|changes?|notes?|revision)\b/i;

export interface Child {
  kind: string;
  title: string;
  body: string;
  /** The number in its heading, as in `# story 2: Title`. */
  label?: number;
}

export interface Report {
  comment: string;
  children: Child[];
  /** False if a heading may have been meant as a child, or as the end of one, and was not taken so. */
  isClear: boolean;
}

/**
 * Splits what a hat wrote into its comment and its child issues. Each of those starts at a heading
 * such as `# story: Title`. Models vary the level and the case, add numbers and emphasis, so that is
 * allowed. A heading below the level of the first, such as `## Docs: none`, is part of a body.
 */
export function readReport(text: string, kinds: readonly string[]): Report {
  const comment: string[] = [];
  const children: (Omit<Child, 'body'> & { lines: string[] })[] = [];
  const others: Heading[] = [];
  let level = Infinity;
  // The added line is prose unless a fence was left open, which hides every later heading.
  const lines = proseLines(`${normalizeText(text)}\n`);
  for (const { line, isProse } of lines) {
    const plain = isProse
      ? stripVTControlCharacters(line)
          .replaceAll('**', '')
          .replace(/\p{Zs}/gu, ' ')
      : '';
    const [, marks = '', before, word = '', after, title = ''] = HEADING.exec(plain) ?? [];
    const kind = kinds.find((known) => known.toLowerCase() === word.toLowerCase());
    if (kind !== undefined && marks.length <= level) {
      level = marks.length;
      const label = Number(before ?? after) || undefined;
      children.push({ kind, title: oneLine(title), label, lines: [] });
      continue;
    }
    (children.at(-1)?.lines ?? comment).push(line);
    const [, depth, words = ''] = ANY_HEADING.exec(plain) ?? [];
    const [, bold] = (isProse && BOLD_LINE.exec(line)) || [];
    const isInChild = children.length > 0;
    if (depth) others.push({ level: depth.length, words, isInChild });
    else if (bold) others.push({ level: Infinity, words: bold, isInChild });
  }
  const filed = [...new Set(children.map(({ kind }) => kind))];
  const labels = new Set([0, ...children.map(({ label }) => label)]);
  const hasGap = children.some(({ label }) => label !== undefined && !labels.has(label - 1));
  return {
    comment: comment.join('\n').trim(),
    children: children.map(({ lines, ...child }) => ({ ...child, body: lines.join('\n').trim() })),
    isClear:
      !hasGap &&
      lines.at(-1)?.isProse === true &&
      !others.some((heading) => isDoubtful(heading, level, heading.level > level ? filed : kinds)),
  };
}

interface Heading {
  level: number;
  words: string;
  isInChild: boolean;
}

function isDoubtful(heading: Heading, childLevel: number, kinds: readonly string[]): boolean {
  const { level, words, isInChild } = heading;
  const [, first = ''] = /^[^\p{L}]{0,20}([\p{L}\p{N}_-]+)/u.exec(words) ?? [];
  const namesKind = kinds.some((kind) => kind.toLowerCase() === first.toLowerCase());
  if (level > childLevel) return namesKind && /[:\d–—]| - /.test(words);
  if (isInChild) return true;
  return level === childLevel && !INTRODUCTION.test(words) && (namesKind || /:|^\d/.test(words));
}
