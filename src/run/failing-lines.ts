import { stripVTControlCharacters } from 'node:util';
import { truncate } from '../support/text.js';
import { GoTestLogs } from './go-test-logs.js';

/** How test runners and compilers begin the report of a failure. */
const FAILURE =
  /^\s*(not ok \d|✖ |● (?!Console)|FAIL(ED)?\b|panic: |_{3,} .+ _{3,}$|E {3}|---- .+ ----$|thread '.*panicked|error\[\w+\]:)|\berror TS\d+:|:\d+(:\d+)?: (fatal )?error\b/;
/** What a passing test may print too. */
const ERROR = /^\s*(\S+_test\.go:\d+: |(fatal )?error:|Traceback \(|\w*(Error|Exception)\b.*: )/;
const STACK_FRAME = /^\s+(at |\S*node:internal\/|\S+ \(node:)/;
const LINES_AFTER = 14;
const MAX_LINE = 300;
const MAX_FAILURES_TEXT = 4000;
const MAX_TEXT = 5900;

/** Where there is no room for all, the earlier kinds go first. */
const KINDS = ['result', 'failure', 'error'] as const;
type Kind = (typeof KINDS)[number];

/** Picks, from output of any length, the lines that say what failed. */
export class FailingLines {
  private readonly kept: { line: string; kind: Kind }[] = [];
  private readonly used = { result: 0, failure: 0, error: 0 };
  private readonly following = { failure: 0, error: 0 };
  private frames = 0;
  private readonly go = new GoTestLogs((result, log) => {
    if (result !== undefined) this.keep(result, 'result');
    for (const line of log) this.keep(line, 'failure');
  });

  take(raw: string): void {
    const whole = stripVTControlCharacters(raw.slice(0, 10 * MAX_LINE));
    const line = shortened(whole);
    if (this.go.take(line)) return;
    const { following } = this;
    const begun = FAILURE.test(whole) ? 'failure' : ERROR.test(whole) ? 'error' : undefined;
    if (begun) {
      if (following.failure + following.error === 0 && this.kept.length > 0) this.keep('…', begun);
      following[begun] = LINES_AFTER + 1;
    }
    this.frames = STACK_FRAME.test(line) ? this.frames + 1 : 0;
    if (following.failure + following.error === 0 || this.frames > 1 || line.trim() === '') return;
    this.keep(line, following.failure > 0 ? 'failure' : 'error');
    following.failure = Math.max(following.failure - 1, 0);
    following.error = Math.max(following.error - 1, 0);
  }

  /** Those lines, unless the output's end has them all, and then as much of that end as fits. */
  before(tail: string[], mask: (text: string) => string): string {
    this.go.close();
    const end = mask(tail.join('\n'));
    const failures = mask(this.fitting().join('\n'));
    const shown = end.slice(-MAX_TEXT);
    if (failures.split('\n').every((line) => line === '…' || shown.includes(line))) return shown;
    return `${failures}\n…\n${end.slice(failures.length - MAX_TEXT)}`;
  }

  private keep(line: string, kind: Kind): void {
    // Many names must leave room for what went wrong.
    if (this.used[kind] >= MAX_FAILURES_TEXT / (kind === 'result' ? 2 : 1)) return;
    this.used[kind] += line.length + 1;
    this.kept.push({ line: line.replace(/[^\P{Cc}\t]/gu, ' '), kind });
  }

  private fitting(): string[] {
    const byKind = KINDS.flatMap((kind) => this.kept.filter((each) => each.kind === kind));
    let room = MAX_FAILURES_TEXT;
    const fit = new Set(byKind.filter(({ line }) => (room -= line.length + 1) >= 0));
    return this.kept.filter((each) => fit.has(each)).map(({ line }) => line);
  }
}

/** A long line is cut between words, never within a secret. */
function shortened(line: string): string {
  return line.length > MAX_LINE ? `${truncate(line, MAX_LINE).replace(/\S*$/, '')}…` : line;
}
