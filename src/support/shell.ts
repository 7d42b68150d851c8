/** As CI runs a command: it ends at the first line that fails, or part of a pipe. */
export const SHELL = { command: '/bin/bash', flags: ['--norc', '-eo', 'pipefail'] };

/** One word for a POSIX shell, quoted only where it must be. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
