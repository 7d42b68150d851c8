import { randomUUID } from 'node:crypto';
import * as core from '@actions/core';
import type { Reporter } from '../support/context.js';
import type { Finding } from '../support/finding.js';
import { LineSplitter } from '../support/lines.js';
import { type Markdown, render } from './markdown.js';

const LONGEST_LINE_BYTES = 64 * 1024;

/**
 * The only writer of the step's log and summary. The runner obeys `::command` and `##[command]`
 * wherever a step prints them, and any line may quote an agent or an issue. So all text goes behind a
 * `stop-commands` fence, which is lifted only for commands of our own.
 */
export class JobLog implements Reporter {
  private fence: string | undefined;
  private readonly lines = new LineSplitter(LONGEST_LINE_BYTES, (line, isCut) =>
    this.info(isCut ? `${line}…` : line),
  );

  constructor(readonly redact: (text: string) => string) {}

  info(message: string): void {
    if (this.fence === undefined) {
      this.fence = randomUUID();
      core.info(`::stop-commands::${this.fence}`);
    }
    core.info(this.redact(message));
  }

  /** Prints whole lines only, so that a secret is masked even if it arrives in two chunks. */
  output(text: string): void {
    this.lines.push(Buffer.from(text));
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

  async summarize(blocks: Markdown[]): Promise<void> {
    if (!process.env.GITHUB_STEP_SUMMARY) return;
    await core.summary.addRaw(this.redact(render(blocks))).write();
  }

  /** Runs a call of the toolkit that may print a command. */
  unfenced(issue: () => void): void {
    this.liftFence();
    issue();
  }

  close(): void {
    this.lines.end();
    this.liftFence();
  }

  private liftFence(): void {
    if (this.fence !== undefined) core.info(`::${this.fence}::`);
    this.fence = undefined;
  }
}
