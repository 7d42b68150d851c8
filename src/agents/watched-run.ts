import { stripVTControlCharacters } from 'node:util';
import { systemClock } from '../support/clock.js';
import type { Reporter } from '../support/context.js';
import { formatDuration } from '../support/duration.js';
import { messageOf } from '../support/errors.js';
import { type ProcessRun, runProcess } from '../support/processes.js';
import { truncate } from '../support/text.js';

const MAX_SHOWN_LINE = 4000;
const MAX_SHOWN = 4 * 1024 * 1024;
const MAX_OUTPUT = 256 * 1024 * 1024;
const TAIL_LINES = 60;
const LINGER_MS = 5000;

export interface WatchedRun extends Pick<
  ProcessRun,
  'command' | 'args' | 'cwd' | 'env' | 'input' | 'signal' | 'track'
> {
  timeoutMs: number;
  silenceMs?: number;
  /** Turns a line of stdout into what to show. `isLast` says that the work is over. */
  translate?: (line: string) => { text?: string; isLast?: boolean };
}

export interface WatchedEnd {
  /** Why it did not succeed, worded to follow its name: `exited with code 1`. */
  failure?: string;
  /** The last lines of both streams. */
  tail: string[];
  /** The last line of stdout that is not blank. */
  lastLine: string;
}

/** Runs a command that nobody trusts: its time, its silence and its output all have limits. */
export async function runWatched(report: Reporter, run: WatchedRun): Promise<WatchedEnd> {
  const watch = new Watch(report, run);
  const stop = (): void => watch.end('was stopped');
  run.signal?.addEventListener('abort', stop);
  if (run.signal?.aborted) stop();
  try {
    const { code, signal } = await runProcess({
      ...run,
      signal: watch.over.signal,
      onLine: (line, stream) => watch.take(line, stream),
      onActivity: (bytes) => watch.count(bytes),
    });
    if (code !== 0)
      watch.end(code === null ? `was killed by ${signal}` : `exited with code ${code}`);
  } catch (error) {
    watch.end(`could not be run: ${messageOf(error)}`);
  } finally {
    run.signal?.removeEventListener('abort', stop);
    watch.end();
  }
  return watch.result;
}

class Watch {
  readonly over = new AbortController();
  readonly result: WatchedEnd = { tail: [], lastLine: '' };
  #bytes = 0;
  #shown = 0;
  #lastActivity = performance.now();

  constructor(
    private readonly report: Reporter,
    private readonly run: WatchedRun,
  ) {
    this.#endAfter(run.timeoutMs, `ran past its time limit of ${formatDuration(run.timeoutMs)}`);
    if (run.silenceMs) void this.#guardSilence(run.silenceMs);
  }

  /** The first cause counts. */
  end(failure?: string): void {
    if (!this.over.signal.aborted) this.result.failure = failure;
    this.over.abort();
  }

  count(bytes: number): void {
    this.#lastActivity = performance.now();
    this.#bytes += bytes;
    if (this.#bytes > MAX_OUTPUT) this.end(`printed more than ${MAX_OUTPUT / 2 ** 20} MiB`);
  }

  take(line: string, stream: 'stdout' | 'stderr'): void {
    const translate = stream === 'stdout' ? this.run.translate : undefined;
    const { text, isLast } = translate?.(line) ?? { text: line };
    if (isLast) this.#endAfter(LINGER_MS);
    for (const part of text?.split('\n') ?? []) {
      const clean = printable(part);
      if (stream === 'stdout' && clean.trim() !== '') this.result.lastLine = clean.trim();
      if (this.result.tail.push(clean) > TAIL_LINES) this.result.tail.shift();
      this.#show(clean);
    }
  }

  #show(line: string): void {
    if (this.#shown > MAX_SHOWN) return;
    // Each line also costs a write, which may wait in memory for a slow reader.
    this.#shown += line.length + 100;
    this.report.output(`${line}\n`);
    if (this.#shown > MAX_SHOWN) this.report.warn('Too much output; the rest of it is not shown.');
  }

  #endAfter(ms: number, failure?: string): void {
    void systemClock.sleep(ms, this.over.signal).then(() => this.end(failure));
  }

  async #guardSilence(limitMs: number): Promise<void> {
    for (let quiet = 0; quiet < limitMs; quiet = performance.now() - this.#lastActivity) {
      await systemClock.sleep(limitMs - quiet, this.over.signal);
      if (this.over.signal.aborted) return;
    }
    this.end(`printed nothing for ${formatDuration(limitMs)}`);
  }
}

/** A line that cannot steer a terminal. A long one is cut between words, never within a secret. */
function printable(line: string): string {
  const cut = line.length > MAX_SHOWN_LINE ? truncate(line, MAX_SHOWN_LINE) : undefined;
  const kept = cut === undefined ? line : `${cut.slice(0, cut.lastIndexOf(' ') + 1)}…`;
  return stripVTControlCharacters(kept).replace(/[^\P{Cc}\t]/gu, ' ');
}
