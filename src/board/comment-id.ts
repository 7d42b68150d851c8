import { shortHash } from '../support/hash.js';
import type { Comment } from './board.js';

/** Names a comment on any board, whatever is deleted around it. An edit makes it another. */
export function commentId({ author, createdAt, body }: Comment): string {
  return shortHash(JSON.stringify([author.name, createdAt, body]), 10);
}
