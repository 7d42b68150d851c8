// Replies that are known by their first words, and are never read as English.

/** Indented further, or after `>`, it would be code or a quote. */
const STEER = /^(?:[ \t]*\r?\n)* {0,3}(?:\*\*|__)?steer(?:\*\*|__)?:/i;

export const TAKE_OVER = 'Take over';
export const HAND_BACK = 'Hand back';

export function steerText(words: string): string {
  return `Steer: ${words}`;
}

export function isSteerText(reply: string): boolean {
  return STEER.test(reply);
}

/** Whether the reply is that order, and nothing else. */
export function isOrder(reply: string, order: typeof TAKE_OVER | typeof HAND_BACK): boolean {
  return reply.trim().replace(/[.!]$/, '').toLowerCase() === order.toLowerCase();
}

export function isHandOver(reply: string): boolean {
  return isOrder(reply, TAKE_OVER) || isOrder(reply, HAND_BACK);
}
