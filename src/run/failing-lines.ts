import { stripVTControlCharacters } from 'node:util';
import { truncate } from '../support/text.js';

/** How test runners and compilers begin the report of a failure. */
const FAILURE =
  /^\s*(not ok \d|✖ |● (?!Console)|FAIL(ED)?\b|--- FAIL|\S+_test\.go:\d+: |panic: |_{3,} .+ _{3,}$|E {3}|---- .+ ----$|thread '.*panicked|error(\[\w+\])?:|Traceback \(|\w*(Error|Exception)\b.*: )|\berror TS\d+:|:\d+(:\d+)?: (fatal )?error\b/;
const STACK_FRAME = /^\s+(at |\S*node:internal\/|\S+ \(node:)/;
const LINES_AFTER = 14;
const MAX_LINE = 300;
const MAX_FAILURES_TEXT = 4000;
const MAX_TEXT = 5900;

/** Picks, from output of any length, the lines that say what failed. */
export class FailingLines {
  private readonly kept: string[] = [];
  private room = MAX_FAILURES_TEXT;
  private following = 0;
  private frames = 0;

  take(raw: string): void {
    if (this.room <= 0) return;
    const line = stripVTControlCharacters(raw.slice(0, 10 * MAX_LINE));
    if (FAILURE.test(line)) {
      if (this.following === 0 && this.kept.length > 0) this.kept.push('…');
      this.following = LINES_AFTER + 1;
    }
    this.frames = STACK_FRAME.test(line) ? this.frames + 1 : 0;
    if (this.following === 0 || this.frames > 1 || line.trim() === '') return;
    this.following -= 1;
    // A long line is cut between words, never within a secret.
    const cut = line.length > MAX_LINE ? `${truncate(line, MAX_LINE).replace(/\S*$/, '')}…` : line;
    this.room -= cut.length + 1;
    this.kept.push(cut.replace(/[^\P{Cc}\t]/gu, ' '));
  }

  /** Those lines, unless the output's end has them all, and then as much of that end as fits. */
  before(tail: string[], mask: (text: string) => string): string {
    const end = mask(tail.join('\n'));
    const failures = mask(this.kept.join('\n'));
    const shown = end.slice(-MAX_TEXT);
    if (failures.split('\n').every((line) => line === '…' || shown.includes(line))) return shown;
    return `${failures}\n…\n${end.slice(failures.length - MAX_TEXT)}`;
  }
}
