import EmailReplyParser from 'email-reply-parser';
import { isNameOf, isSignatureLine, isTeamsText, type ReplyContext } from './mail-parts.js';
import { UNREAD } from './own-words.js';

/** The library's patterns are slow on long lines, and no mail program writes one. */
const MAX_LINE_LENGTH = 200;

const SIGNATURE_MARK = /^--[ \u00A0]$/;
const POSTSCRIPT = /^\W*(?:p\.?p?\.?s|n\.?b|edit|update)\b/i;
/** Tells a mail's header from a sentence such as "On the cache, Bob wrote:". */
const ADDRESS_OR_DATE = /<\S*@\S*>|\d:\d\d|\b20\d\d\b|^On \w+day, [\w ]+:$|^-+ ?\p{L}/u;
const SENT_FROM_DEVICE =
  /^(?:\p{L}+ ){1,5}(?:iphone|ipad|ios|android|(?:smart)?phone|mobile|windows)(?: gesendet)?$/iu;
const SIGN_OFF = /^(?:\p{L}+ ){0,2}\p{L}+,$|^(?:\p{L}+ )?regards$/iu;

/**
 * A reply without what a mail program adds: the signature, and the earlier mail with its header.
 * The library knows the headers and sign-offs of many mail programs and languages. It is asked line
 * by line, because on a whole reply it hides all that follows "Cheers" or `---`, objections too.
 */
export function withoutMailParts(text: string, context: ReplyContext): string {
  const lines = text.trimEnd().split('\n');
  const typed: string[] = [];
  let isSigned = false;
  // Text that a person may have typed below a signature is no verdict, but stops an approval.
  const doubt = (): void => void typed.push('', UNREAD.trim(), '');
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const headerLines = headerLinesAt(lines, at);
    if (headerLines > 0) {
      typed.push('');
      at += headerLines - 1;
      if (isQuoteAt(lines, at + 1)) continue;
      const rest = lines.slice(at + 1);
      typed.push(...rest.filter((each) => POSTSCRIPT.test(each)));
      // With nothing below it, the header is a sentence.
      if (rest.length === 0 || !isTeamsText(rest.join('\n'), context)) doubt();
      break;
    }
    if (SIGNATURE_MARK.test(line)) {
      isSigned = true;
      typed.push('');
    } else if (SENT_FROM_DEVICE.test(line.trim()) && isSignature(line.trim())) {
      continue;
    } else if (isSigned && !POSTSCRIPT.test(line) && !line.startsWith('>')) {
      if (isSignOff(line.trim()) || isSignatureLine(line, context)) typed.push('');
      else doubt();
    } else if (isSignOff(line.trim()) && isNameOf(lines[at + 1] ?? '', context)) {
      at++;
      isSigned = true;
    } else typed.push(line);
  }
  return typed.join('\n');
}

/** How many lines the header of a quoted mail takes here. A long one is wrapped. */
function headerLinesAt(lines: string[], at: number): number {
  const [line = '', next = ''] = lines.slice(at, at + 2).map((each) => each.trim());
  if (isHeader(line)) return 1;
  const isWrapped = /\d:\d\d/.test(line) && next !== '' && !isHeader(next);
  return isWrapped && isHeader(`${line} ${next}`) ? 2 : 0;
}

function isQuoteAt(lines: string[], start: number): boolean {
  let at = start;
  while (lines[at]?.trim() === '') at++;
  return lines[at]?.trimStart().startsWith('>') === true;
}

function isHeader(line: string): boolean {
  if (line.length > MAX_LINE_LENGTH || line.startsWith('>') || !ADDRESS_OR_DATE.test(line)) {
    return false;
  }
  return new EmailReplyParser().parseReplied(`.\n\n${line}\n\n> .`).includes(line);
}

function isSignature(line: string): boolean {
  if (line.length > MAX_LINE_LENGTH) return false;
  return !new EmailReplyParser().parseReply(`.\n\n${line}`).includes(line);
}

function isSignOff(line: string): boolean {
  return /^(?:thanks|thank you|best),$/i.test(line) || (SIGN_OFF.test(line) && isSignature(line));
}
