import { UserError } from '../support/errors.js';

/** Gets one file. Throws a UserError, whose message has no full stop, if it cannot or the file is too large. */
export type Download = (limit: { bytes: number; signal: AbortSignal }) => Promise<Buffer>;

/** Of the links that stand on some issues, those to files that the board itself keeps. */
export type FindAttachments = (
  links: readonly string[],
  issues: readonly number[],
) => Promise<Map<string, Download>>;

export function tooLarge(bytes: number): UserError {
  return new UserError(`it has more than the ${bytes} bytes that there is room for`);
}
