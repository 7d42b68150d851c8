import { normalizeText, oneLine } from '../support/text.js';
import { proseLines } from './prose.js';

const HEADING = /^ {0,3}(#{1,6}) +(?:\d+[.)] +)?([^\s:]+)(?: #?\d+)?:(.*)$/;

export interface Report {
  comment: string;
  children: { kind: string; title: string; body: string }[];
}

/**
 * Splits what a hat wrote into its comment and its child issues. Each of those starts at a heading
 * such as `# story: Title`. Models vary the level and the case, add numbers and emphasis, so that is
 * allowed. A heading below the level of the first, such as `## Docs: none`, is part of a body.
 */
export function readReport(text: string, kinds: readonly string[]): Report {
  const comment: string[] = [];
  const children: { kind: string; title: string; lines: string[] }[] = [];
  let level = Infinity;
  for (const { line, isProse } of proseLines(normalizeText(text))) {
    const [, marks = '', word = '', title = ''] = HEADING.exec(line.replaceAll('**', '')) ?? [];
    const kind = kinds.find((known) => known.toLowerCase() === word.toLowerCase());
    if (isProse && kind !== undefined && marks.length <= level) {
      level = marks.length;
      children.push({ kind, title: oneLine(title), lines: [] });
    } else (children.at(-1)?.lines ?? comment).push(line);
  }
  return {
    comment: comment.join('\n').trim(),
    children: children.map(({ lines, ...child }) => ({ ...child, body: lines.join('\n').trim() })),
  };
}
