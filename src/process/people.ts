import type { Author, Comment } from '../board/board.js';

function isNamed({ name }: Author, approvers: readonly string[]): boolean {
  return approvers.some((named) => named.replace(/^@/, '').toLowerCase() === name.toLowerCase());
}

/** May pass a gate, or let a stranger's issue in. */
export function isApprover(author: Author, approvers: readonly string[]): boolean {
  return !author.isBot && (approvers.length > 0 ? isNamed(author, approvers) : author.canWrite);
}

/** May start work, and be read by a hat. */
export function isTrusted(author: Author, approvers: readonly string[]): boolean {
  return !author.isBot && (author.canWrite || isNamed(author, approvers));
}

/** Written by a trusted person. The team's own comments never are, whatever login it shares. */
export function isFromTrustedPerson(comment: Comment, approvers: readonly string[]): boolean {
  return !comment.note && isTrusted(comment.author, approvers);
}
