// Replies that are known by their first words, and are never read as English.
import { normalizeText } from '../../support/text.js';
import { withoutMailParts } from './mail.js';

export const EMPHASIS = '(?:\\*\\*?|__?)?';
/** French has a space before it, and Chinese and Japanese keyboards type a wide one. */
export const COLON = `${EMPHASIS} ?[:：]`;

/** Indented further, or after `>`, it would be code or a quote. */
const STEER = new RegExp(`^(?:[ \\t]*\\r?\\n)* {0,3}${EMPHASIS}steer${COLON}`, 'i');

export const TAKE_OVER = 'Take over';
export const HAND_BACK = 'Hand back';
export const RETRY = ['retry', 'try again'];
export const START = ['start', 'activate'];

export function steerText(words: string): string {
  return `Steer: ${words}`;
}

/** Without the no-break and invisible spaces that come with pasted text. */
export function withPlainSpaces(text: string): string {
  return text.replace(/[\u00A0\u202F]/g, ' ').replace(/[\u200B\u2060\uFEFF]/g, '');
}

export function isSteerText(reply: string): boolean {
  return STEER.test(withPlainSpaces(reply));
}

/** Whether that order is all that its author has typed. A mail adds a signature and a quote. */
export function isOrder(reply: string, order: typeof TAKE_OVER | typeof HAND_BACK): boolean {
  const [first = ''] = reply.trimStart().split('\n', 1);
  if (!says(first, order)) return false;
  return says(withoutMailParts(normalizeText(reply), {}).replace(/^>.*|\uFFFC/gm, ''), order);
}

/** Whether the reply holds nothing else at all, so that it can be no objection or follow-up. */
export function isHandOver(reply: string): boolean {
  return says(reply, TAKE_OVER) || says(reply, HAND_BACK);
}

const lettersOf = (order: string): RegExp =>
  new RegExp(`^(?:please,?)?${order.replace(' ', '')}(?:,?please)?[.!]?$`, 'i');
const LETTERS = { [TAKE_OVER]: lettersOf(TAKE_OVER), [HAND_BACK]: lettersOf(HAND_BACK) };

/** The team's own comments show an order in backticks. */
function says(text: string, order: keyof typeof LETTERS): boolean {
  return LETTERS[order].test(withPlainSpaces(text).replace(/[\s*_`]/g, ''));
}
