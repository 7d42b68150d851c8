import { ITEM, outline } from './outline.js';

/** A heading with its text, or the text above the first heading. */
interface Section {
  id: string;
  under: string;
  level: number;
  /** The blank lines above the heading. */
  gap: string;
  heading: string;
  /** It does not end in a blank line. */
  body: string;
}

/** Joins what two sides add at one place, section by section. A heading that both add stands once. */
export function joinSections(ours: string, theirs: string): string {
  const [own, other] = [split(ours), split(theirs)];
  if (own.sections.length === 1 && other.sections.length === 1) return ours + theirs;
  const { sections } = own;
  const end = own.end || other.end;
  const [lead, first] = sections;
  if (first && !lead?.body && other.sections[0]?.body) first.gap ||= end;
  for (const section of other.sections) {
    const same = sections.find(({ id }) => id === section.id);
    if (same) {
      same.body = joinBodies(same.body, section.body, end);
      continue;
    }
    const parent = sections.findIndex(({ id }) => id === section.under);
    const at = sections.findIndex(({ level }, index) => index > parent && level < section.level);
    const next = sections[at];
    const isFirst = at === 1 && !lead?.body;
    const gap = isFirst ? (next?.gap ?? '') : section.gap || end;
    if (next) next.gap ||= end;
    sections.splice(next ? at : sections.length, 0, { ...section, gap });
  }
  return sections.map(({ gap, heading, body }) => gap + heading + body).join('') + end;
}

/** `end` is the blank lines after the last section. */
function split(prose: string): { sections: Section[]; end: string } {
  let last: Section = { id: '', under: '', level: 0, gap: '', heading: '', body: '' };
  const sections = [last];
  let blank = '';
  for (const { text, under, heading } of outline(prose)) {
    if (text.trim() === '') {
      blank += text;
      continue;
    }
    if (heading?.isMarked) {
      last = { id: heading.id, under, level: heading.level, gap: blank, heading: text, body: '' };
      sections.push(last);
    } else last.body += blank + text;
    blank = '';
  }
  return { sections, end: blank };
}

function joinBodies(ours: string, theirs: string, gap: string): string {
  if (ours === '' || theirs === '' || ours === theirs) return ours || theirs;
  const rest = theirs.replace(/^[\r\n]+/, '');
  // Items of one list have no blank line between them, and paragraphs need theirs.
  const endsInItem = ITEM.test(ours.split('\n').findLast((line) => /^\S/.test(line)) ?? '');
  if (endsInItem && ITEM.test(rest)) return ours + rest;
  return ours + (rest === theirs ? gap : '') + theirs;
}
