import { stripVTControlCharacters } from 'node:util';
import type { Reporter } from '../support/context.js';
import { formatDuration } from '../support/duration.js';
import { messageOf } from '../support/errors.js';
import { type ProcessRun, runProcess } from '../support/processes.js';
import { withAnySignal } from '../support/signals.js';
import { truncate } from '../support/text.js';

const MAX_SHOWN_LINE = 4000;
const MAX_SHOWN = 4 * 1024 * 1024;
const MAX_OUTPUT = 256 * 1024 * 1024;
const TAIL_LINES = 60;
// What a line costs beside its bytes, so that a flood of short ones meets the limits too.
const LINE_COST = 200;
const LINGER_MS = 30_000;
const TICK_MS = 100;

export interface WatchedRun extends Pick<
  ProcessRun,
  'command' | 'args' | 'cwd' | 'env' | 'input' | 'signal' | 'track'
> {
  /** Goes before the command, to confine it. */
  launcher?: string[] | undefined;
  timeoutMs: number;
  silenceMs?: number;
  /**
   * Turns a line into what to show. `isDone` says that only its exit is to come, and `isWorking`
   * that it waits for a tool, so that its silence does not count.
   */
  translate?: (line: string) => { text?: string; isDone: boolean; isWorking: boolean };
  /** Gets each line of both streams, as it came. */
  onLine: (line: string) => void;
}

export interface WatchedEnd {
  /** Why it did not succeed, worded to follow its name: `exited with code 1`. */
  failure?: string;
  /** Set if it exited by itself. */
  exitCode?: number;
  /** It had said that it was done before anything ended it. */
  isDone?: boolean;
  /** The last lines of both streams. */
  tail: string[];
  /** The last line of stdout that is not blank. */
  lastLine: string;
}

/** Runs a command that nobody trusts: its time, its silence and its output all have limits. */
export async function runWatched(report: Reporter, run: WatchedRun): Promise<WatchedEnd> {
  const watch = new Watch(report, run);
  const [command = '', ...args] = [...(run.launcher ?? []), run.command, ...run.args];
  const ticker = setInterval(() => watch.checkTime(), TICK_MS);
  try {
    const { code, signal } = await withAnySignal([run.signal, watch.alarm.signal], (either) =>
      runProcess({
        ...run,
        command,
        args,
        signal: either,
        onLine: (line, stream) => watch.take(line, stream),
        onActivity: (bytes) => watch.count(bytes),
      }),
    );
    // One that is told to stop may well exit with 0.
    if (run.signal?.aborted) watch.end('was stopped');
    if (code !== null && watch.result.failure === undefined) watch.result.exitCode = code;
    if (code !== 0)
      watch.end(code === null ? `was killed by ${signal}` : `exited with code ${code}`);
  } catch (error) {
    watch.end(`could not be run: ${messageOf(error)}`);
  } finally {
    clearInterval(ticker);
  }
  return watch.result;
}

class Watch {
  readonly result: WatchedEnd = { tail: [], lastLine: '' };
  readonly alarm = new AbortController();
  private readonly began = performance.now();
  private lastActivity = this.began;
  private isWorking = false;
  private bytes = 0;
  private shown = 0;

  constructor(
    private readonly report: Reporter,
    private readonly run: WatchedRun,
  ) {}

  /** The first cause counts. */
  end(failure: string): void {
    this.result.failure ??= failure;
    this.alarm.abort();
  }

  checkTime(): void {
    const { timeoutMs, silenceMs } = this.run;
    const now = performance.now();
    const quietMs = Math.min(silenceMs || Infinity, this.result.isDone ? LINGER_MS : Infinity);
    if (now - this.began > timeoutMs)
      this.end(`ran past its time limit of ${formatDuration(timeoutMs)}`);
    if (now - this.lastActivity > quietMs && !this.isWorking)
      this.end(`printed nothing for ${formatDuration(quietMs)}`);
  }

  count(bytes: number): void {
    this.lastActivity = performance.now();
    this.bytes += bytes;
    if (this.bytes > MAX_OUTPUT) this.end('flooded its output');
  }

  take(line: string, stream: 'stdout' | 'stderr'): void {
    if (this.bytes > MAX_OUTPUT) return;
    this.bytes += LINE_COST;
    this.run.onLine(line);
    const translated = this.run.translate?.(line);
    // One that is told to stop may well say that it is done.
    if (translated && !this.alarm.signal.aborted && !this.run.signal?.aborted) {
      this.result.isDone = translated.isDone;
      this.isWorking = translated.isWorking;
    }
    const text = translated ? translated.text : line;
    for (const part of text?.split('\n') ?? []) {
      const clean = printable(part);
      if (stream === 'stdout' && clean.trim() !== '') this.result.lastLine = clean.trim();
      if (this.result.tail.push(clean) > TAIL_LINES) this.result.tail.shift();
      this.show(clean);
    }
  }

  private show(line: string): void {
    if (this.shown > MAX_SHOWN) return;
    this.shown += line.length + LINE_COST;
    this.report.output(`${line}\n`);
    if (this.shown > MAX_SHOWN) this.report.output('(Too much output; the rest is not shown.)\n');
  }
}

/** A line that cannot steer a terminal. A long one is cut between words, never within a secret. */
function printable(line: string): string {
  const cut = line.length > MAX_SHOWN_LINE ? truncate(line, MAX_SHOWN_LINE) : undefined;
  const kept = cut === undefined ? line : `${cut.slice(0, cut.lastIndexOf(' ') + 1)}…`;
  return stripVTControlCharacters(kept).replace(/[^\P{Cc}\t]/gu, ' ');
}
