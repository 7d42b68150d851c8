import type { Header, Marker } from '../markup.js';

/**
 * Finds what a person meant as a reply, but that starts no comment. It is reported and never
 * counted: such a line may as well be part of an agent's report, or of a quotation.
 */

/** The body or a comment of a board file. */
export interface Section {
  marker?: Marker;
  text: string;
  /** As they are in the file, without the header. */
  lines: string[];
  /** The place of `lines` among the file's lines, from 0. */
  start: number;
}

interface Unread {
  /** From 1. */
  line: number;
  message: string;
}

export const HEADER_EXAMPLE = "'### @name — 2026-03-01T09:00:00Z'";

const MAX_LINE_CHARS = 300;
const WHEN =
  /\b\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\b\d\d?:\d\d\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\b(?:today|yesterday)\b/i;
const SIGNED = /^[\s#*_]*@[\w.-]+(?: \p{Lu}\S*)?[\s*_]*(?:[\p{Pd}−,:(|·]|(?:on|at) |\d)/u;
const REPLY =
  /^(?:[#*_ ]*@?[\w.-]+[*_]*: ?[*_]* )?[^\p{L}\p{N}>`"|\\]{0,8}(?:(?:approved?|lgtm|retry|start)[*_]*(?:[^\p{L}\p{N}]*$|[,.!] )|(?:rejected|reject|changes requested)[*_]*(?:\W*$|[:,.] | [-–—] ))/iu;

/** Whether a text starts with one of the words that the team waits for. */
export function isReply(text: string): boolean {
  return REPLY.test(text.trimStart().split('\n', 1)[0]?.slice(0, MAX_LINE_CHARS) ?? '');
}

/** A measure of a text that no change of its line ends, wrapping or Markdown style alters. */
export function countLetters(text: string): number {
  return text.normalize().replace(/[^\p{L}\p{N}]+/gu, '').length;
}

/** Looks only from the team's last comment on, since no reply before that would count. */
export function unreadReplies(body: Section, comments: (Header & Section)[]): Unread[] {
  const sections: (Section & Partial<Header>)[] = [body, ...comments];
  const last = sections.findLastIndex(({ marker }) => marker);
  return sections.slice(Math.max(last, 0)).flatMap((section): Unread[] => {
    const { marker, start, isSigned, text } = section;
    if (marker && sections.slice(0, last).some((other) => other.marker?.step === marker.step)) {
      const message = `This comment holds a copy of the team's '<!-- botminter' line, so it counts as the team's. If it is yours, remove that line and head it ${HEADER_EXAMPLE}.`;
      return [{ line: start, message }];
    }
    if (isSigned === false && !marker && isReply(text)) {
      const message = `Only a comment headed ${HEADER_EXAMPLE}, with the '@', counts as a person's.`;
      return [{ line: start, message }];
    }
    const at = marker?.letters === undefined ? headerlike(section) : added(section, marker.letters);
    if (at < 0) return [];
    const whose = section === body ? "the issue's text" : 'the comment above';
    const message = `This is read as part of ${whose}, and counts as no reply. Start a comment with a line of its own, like ${HEADER_EXAMPLE}.`;
    return [{ line: start + at + 1, message }];
  });
}

/** The first line beyond what the team wrote. */
function added({ lines }: Section, letters: number): number {
  const markerAt = lines.findIndex((line) => line.trim() !== '');
  let seen = 0;
  return lines.findIndex((line, index) => {
    if (index <= markerAt || line.trim() === '') return false;
    const isBeyond = seen >= letters && /[\p{L}\p{N}\p{Extended_Pictographic}]/u.test(line);
    seen += countLetters(line);
    return isBeyond;
  });
}

/** The first line that is signed and dated, or that heads or is a reply at the end. */
function headerlike({ lines, marker, isSigned }: Section & Partial<Header>): number {
  const filled = lines.flatMap((line, index) => (line.trim() === '' ? [] : [index]));
  const textAt = (place: number): string => lines[filled[place] ?? -1] ?? '';
  const isPersons = isSigned === true && !marker;
  const place = filled.findIndex((index, place) => {
    const line = textAt(place);
    if (line.length > MAX_LINE_CHARS || /^\s*[>\\]/.test(line)) return false;
    if (SIGNED.test(line) && WHEN.test(line) && /^\s*[#*_]|[\dZ)]\W*$/.test(line)) return true;
    const isHeader = line.length < 80 && (WHEN.test(line) || /^[\s#*_]*@/.test(line));
    if (isHeader && place > 0 && isReply(textAt(place + 1))) return true;
    // In a person's own comment, a reply is read wherever it stands.
    const isLastParagraph = filled.length - place === (filled.at(-1) ?? 0) - index + 1;
    const isAfterText = place > (marker ? 1 : 0);
    return (
      !isPersons && isAfterText && isLastParagraph && !/^\s*[-*+] /.test(line) && isReply(line)
    );
  });
  return filled[place] ?? -1;
}
