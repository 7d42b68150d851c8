import type { LoopConfig } from '../loop/config/schema.js';
import type { Context } from '../support/context.js';
import { describeFailure } from '../support/errors.js';
import { redactor } from '../support/secrets.js';
import { openBoard } from '../team/open-board.js';
import type { TeamSync } from './team-sync.js';
import { logCycle } from './poll-log.js';
import type { Scanner, ScannerSetup, ScanResult } from './scanner.js';
import type { Settings } from './settings.js';
import { Watcher } from './board-report.js';

interface PollerOptions extends Pick<ScannerSetup, 'human' | 'signal'> {
  /** The human is shown the board at the first scan, even if it is as an earlier run left it. */
  startsAfresh: boolean;
}

export interface PollResult extends ScanResult {
  failed: boolean;
}

/** Runs a member's cycles: one scan, and its triplet in the poll log. */
export class Poller {
  private open: { settings: Settings; config: LoopConfig; scanner: Scanner } | undefined;
  private hasOpened = false;

  constructor(
    private readonly ctx: Context,
    private readonly sync: TeamSync,
    private readonly options: PollerOptions,
  ) {}

  /** For a single scan. Without a line to the human, it reports what it would have said. */
  static unattended(ctx: Context, sync: TeamSync, human?: PollerOptions['human']): Poller {
    const say = (text: string): Promise<void> => {
      ctx.report.info(text);
      return Promise.resolve();
    };
    return new Poller(ctx, sync, {
      startsAfresh: false,
      signal: new AbortController().signal,
      human: human ?? { ask: ({ text }) => say(text), tell: say },
    });
  }

  /** The scanner for the member's present config. */
  async scanner(): Promise<Scanner> {
    const { settings, config } = this.sync;
    if (this.open?.settings === settings && this.open.config === config) return this.open.scanner;
    const startsAfresh = this.options.startsAfresh && !this.hasOpened;
    await this.close();
    const setup = this.setup();
    const scanner = settings.hasProcess
      ? (await import('./job/worker.js')).openWorker(setup)
      : new Watcher(setup, startsAfresh);
    this.open = { settings, config, scanner };
    this.hasOpened = true;
    return scanner;
  }

  /**
   * Never throws: a member outlives whatever goes wrong in one cycle. `obstacle` is an error that
   * the caller met while taking the team's latest commits; `heldBack` is why no hat may start.
   */
  async cycle({
    obstacle,
    heldBack,
  }: {
    obstacle?: Error;
    heldBack?: string;
  }): Promise<PollResult> {
    const { ctx, sync } = this;
    const began = ctx.clock.now();
    let result: PollResult;
    try {
      if (obstacle) throw obstacle;
      const scan = await (await this.scanner()).scan(sync.head, heldBack === undefined);
      const summary = heldBack === undefined ? scan.summary : `${scan.summary} (${heldBack})`;
      result = { ...scan, summary, failed: false };
    } catch (error) {
      const summary = `scan failed: ${redactor(ctx.env)(describeFailure(error))}`;
      result = { summary, acted: false, failed: true };
    }
    const cycle = { began, ended: ctx.clock.now(), result: result.summary };
    await logCycle(sync.workspace.dir, cycle).catch((error: unknown) => {
      ctx.report.warn(`Cannot write the poll log: ${describeFailure(error)}`);
    });
    return result;
  }

  async close(): Promise<void> {
    const { open } = this;
    this.open = undefined;
    await open?.scanner.close?.();
  }

  private setup(): ScannerSetup {
    const { ctx, sync, options } = this;
    const { clone, workspace, settings, config } = sync;
    return {
      ctx,
      clone,
      member: workspace.member,
      workspaceDir: workspace.dir,
      board: openBoard(ctx, clone, settings.teamConfig),
      teamConfig: settings.teamConfig,
      memberConfig: settings.memberConfig,
      hats: config.hats,
      human: options.human,
      signal: options.signal,
    };
  }
}
