// Finds where a hat's report says what it has not done. No rule approves such work.
import { proseLines } from './prose.js';

const HEADING = /^\s*(#{1,6})\s/;
const WORD = /\bcaveats?\b/i;
/** Such as `- **Known caveats:** …`, with what follows it on its line. */
const LABEL = /^[\s>*_+-]*(?:\w+ ){0,2}caveats?(?: (?:and|&) \w+)?[*_]*(?::[*_]*|\s*$)(.*)$/i;
const NEXT_LABEL = /^[\s*_+-]*\w[\w ]{0,30}(?::|\*\*)/;
const NONE =
  /^(?:there are )?(?:none|n a|nothing|no(?: known)? caveats)(?: (?:known|found|to (?:report|note|add)|(?:that )?i know of))?$/i;

export function caveatsIn(report: string): string | undefined {
  const lines = proseLines(report).map(({ line, isProse }) => {
    const level = (isProse && HEADING.exec(line)?.[1]?.length) || undefined;
    const label = isProse ? LABEL.exec(line.replace(HEADING, '')) : null;
    return { line, level, label, opens: label !== null || (level && WORD.test(line)) };
  });
  const sections: string[] = [];
  for (let start = 0; start < lines.length; start++) {
    const { level, label, opens, line = '' } = lines[start] ?? {};
    if (!opens || isNone(line.replace(HEADING, ''))) continue;
    const below = lines.slice(start + 1);
    const end = below.findIndex((each) => each.level !== undefined && each.level <= (level ?? 6));
    const rest = below.slice(0, end < 0 ? undefined : end).map((each) => each.line);
    const text = [label?.[1], ...rest].join('\n').trim();
    const [first = '', next] = text.split('\n').filter((each) => each.trim());
    // A report that has labels in place of headings goes on with the next of them.
    if (isNone(first) && (next === undefined || (!level && NEXT_LABEL.test(next)))) continue;
    if (/[\p{L}\p{N}]/u.test(text)) sections.push(text);
    start += rest.length;
  }
  return sections.join('\n\n') || undefined;
}

function isNone(line: string): boolean {
  return NONE.test(line.replace(/[^\p{L}\p{N}]+/gu, ' ').trim());
}
