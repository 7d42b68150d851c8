import { shortHash } from '../support/hash.js';

export const ITEM = /^([-*+]|\d+[.)]) /;
/** Markdown's and AsciiDoc's. */
const MARKED_HEADING = /^(#{1,6}|={1,6}) +\S/;
/** The signs that underline a heading, by its level. */
const UNDERLINES = '=-~^*+';
const RULE = /^([-=~^*+])\1{2,}\s*$/;
const FENCE = /^\s*(`{3,}|~{3,}(?=\w))/;
/** Of a plain line above a list, such as `Fixed:`. */
const LABEL_LEVEL = 7;

interface Heading {
  level: number;
  /** Names it and all the headings above it. */
  id: string;
}

export interface Line {
  /** With its line end. */
  text: string;
  /** The id of the heading above it; empty if there is none. */
  under: string;
  /** Set if it is a heading. `isMarked` is for one that begins with a sign, and so is sure to be. */
  heading?: Heading & { isMarked: boolean };
}

/** The lines of prose, each with its place among the headings. */
export function outline(prose: string): Line[] {
  const texts = prose.split(/(?<=\n)/);
  const open: Heading[] = [];
  const closeTo = (level: number): string => {
    while ((open.at(-1)?.level ?? 0) >= level) open.pop();
    return open.at(-1)?.id ?? '';
  };
  let fence: string | undefined;
  return texts.map((text, index) => {
    const isCode = fence !== undefined || FENCE.test(text);
    if (fence === undefined) fence = FENCE.exec(text)?.[1];
    else if (text.trimStart().startsWith(fence)) fence = undefined;
    const isFlush = /^\S/.test(text) && !ITEM.test(text) && !RULE.test(text);
    if (isCode || !isFlush) return { text, under: open.at(-1)?.id ?? '' };
    const marks = MARKED_HEADING.exec(text)?.[1];
    const level = marks?.length ?? levelAbove(texts[index + 1], texts[index + 2]);
    const under = closeTo(level ?? LABEL_LEVEL);
    if (level === undefined) return { text, under };
    const heading = { level, id: shortHash(under + text.trim(), 32), isMarked: Boolean(marks) };
    open.push(heading);
    return { text, under, heading };
  });
}

/** Whether all that the sides have added or moved stands under the same headings in `merged`, and no heading is doubled. */
export function keepsHeadings(merged: string, older: string, sides: string[]): boolean {
  const [result, before] = [countLines(merged), countLines(older)];
  const counts = sides.map(countLines);
  const isMisplaced = ([key, count]: [string, number]): boolean =>
    count > (before.get(key) ?? 0) && count > (result.get(key) ?? 0);
  const isDoubled = ([key, count]: [string, number]): boolean =>
    key.startsWith('#') && counts.every((side) => count > (side.get(key) ?? 0));
  return !counts.some((side) => [...side].some(isMisplaced)) && ![...result].some(isDoubled);
}

/** The level of a plain line as a heading, by the two lines after it. */
function levelAbove(next = '', afterNext = ''): number | undefined {
  if (RULE.test(next)) return UNDERLINES.indexOf(next.charAt(0)) + 1;
  return ITEM.test((next.trim() ? next : afterNext).trimStart()) ? LABEL_LEVEL : undefined;
}

function countLines(prose: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { text, under, heading } of outline(prose)) {
    if (text.trim() === '' || RULE.test(text)) continue;
    const key = heading ? `#${heading.id}` : `${under} ${text}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}
