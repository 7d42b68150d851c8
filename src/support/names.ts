import { UserError } from './errors.js';
import { oneLine, truncate } from './text.js';

/** A name becomes a folder, a git ref and an argument, so it must be harmless as all three. */
export const NAME = /^(?!.*\.\.)(?!.*\.(lock)?$)[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u;

export const NAME_RULE =
  "Use up to 64 letters, digits, '-', '_' or '.', starting with a letter or digit, with no '..' and no '.' or '.lock' at the end.";

/** `kind` is what the name is of: member, role, project. */
export function checkName(name: string, kind: string): void {
  if (NAME.test(name)) return;
  throw new UserError(`'${truncate(oneLine(name), 80)}' is not a valid ${kind} name. ${NAME_RULE}`);
}
