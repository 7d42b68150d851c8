import { randomUUID } from 'node:crypto';
import * as core from '@actions/core';
import type { Reporter } from '../support/context.js';
import type { Finding } from '../support/finding.js';

// An agent that never ends its line must not fill our memory.
const LONGEST_HELD_LINE = 64 * 1024;

/**
 * The only writer of the step's log. The runner obeys `::command` and `##[command]` wherever a step
 * prints them, and any line may quote an agent or an issue. So all text goes behind a
 * `stop-commands` fence, which is lifted only for commands of our own.
 */
export class JobLog implements Reporter {
  private fence: string | undefined;
  private unfinishedLine = '';

  constructor(private readonly redact: (text: string) => string) {}

  info(message: string): void {
    if (this.fence === undefined) {
      this.fence = randomUUID();
      core.info(`::stop-commands::${this.fence}`);
    }
    core.info(this.redact(message));
  }

  /** Prints whole lines only, so that a secret is masked even if it arrives in two chunks. */
  output(text: string): void {
    const lines = (this.unfinishedLine + text).split('\n');
    this.unfinishedLine = lines.pop() ?? '';
    if (lines.length > 0) this.info(lines.join('\n'));
    if (this.unfinishedLine.length > LONGEST_HELD_LINE) this.output('\n');
  }

  warn(message: string): void {
    this.unfenced(() => core.warning(this.redact(message)));
  }

  fail(message: string): void {
    this.unfenced(() => core.setFailed(this.redact(message)));
  }

  annotate({ severity, file, line, column, message }: Finding): void {
    const where = { file, startLine: line, startColumn: column };
    this.unfenced(() => core[severity](this.redact(message), where));
  }

  /** Runs a call of the toolkit that may print a command. */
  unfenced(issue: () => void): void {
    this.close();
    issue();
  }

  /** Prints what is held back, and lifts the fence. */
  close(): void {
    if (this.unfinishedLine) this.output('\n');
    if (this.fence !== undefined) core.info(`::${this.fence}::`);
    this.fence = undefined;
  }
}
