import { createHash } from 'node:crypto';

/** These are stored on boards and in workspaces, so the way to make them must never change. */
export function shortHash(content: string | Buffer, length = 12): string {
  return createHash('sha256').update(content).digest('hex').slice(0, length);
}
