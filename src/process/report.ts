import { normalizeText, oneLine } from '../support/text.js';
import { proseLines } from './prose.js';

export interface Report {
  comment: string;
  children: { kind: string; title: string; body: string }[];
}

/**
 * Splits what a hat wrote into its comment and its child issues. Each of those starts at a heading
 * such as `# story: Title`. Models vary the level and the case, and number them, so that is allowed.
 */
export function readReport(text: string, kinds: readonly string[]): Report {
  const comment: string[] = [];
  const children: { kind: string; title: string; lines: string[] }[] = [];
  for (const { line, isProse } of proseLines(normalizeText(text))) {
    const [, word = '', title = ''] = /^#{1,3} +([^\s:]+)(?: \d+)?:(.*)$/.exec(line) ?? [];
    const kind = kinds.find((known) => known.toLowerCase() === word.toLowerCase());
    if (isProse && kind !== undefined) children.push({ kind, title: oneLine(title), lines: [] });
    else (children.at(-1)?.lines ?? comment).push(line);
  }
  return {
    comment: comment.join('\n').trim(),
    children: children.map(({ lines, ...child }) => ({ ...child, body: lines.join('\n').trim() })),
  };
}
