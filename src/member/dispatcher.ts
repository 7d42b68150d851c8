import type { Context } from '../support/context.js';
import { describeFailure } from '../support/errors.js';
import { maskOf } from '../support/mask.js';
import { openBoard } from '../team/open-board.js';
import { BoardReport } from './board-report.js';
import { authorOf } from '../project/author.js';
import { type Services, servicesFor } from './services.js';
import { Jobs, type JobsOptions } from './jobs.js';
import { logCycle } from './poll-log.js';
import { Scan } from './scan.js';
import type { MemberSetup, ScanResult } from '../workspace/setup.js';
import type { TeamSync } from '../workspace/team-sync.js';

interface DispatcherOptions extends JobsOptions, Pick<MemberSetup, 'human' | 'signal'> {
  /** The human is shown the board at the first scan, even if it is as an earlier run left it. */
  startsAfresh?: boolean;
}

export interface Cycle extends ScanResult {
  /** The home or the board could not be read at all. */
  error?: unknown;
}

/** Scans the board: applies verdicts, ends and starts jobs, and logs a triplet for each scan. */
export class Dispatcher {
  readonly jobs: Jobs;
  private open: { basis: unknown[]; parts: Services | BoardReport } | undefined;

  constructor(
    private readonly ctx: Context,
    private readonly sync: TeamSync,
    private readonly options: DispatcherOptions,
  ) {
    this.jobs = new Jobs(ctx, sync, options);
  }

  /**
   * One scan. It waits for no hat and no check, and never throws: a member outlives whatever goes
   * wrong in one. `syncError` is an error that the caller met while taking the team's latest commits.
   */
  async scan(syncError?: Error): Promise<Cycle> {
    const { ctx, sync, jobs } = this;
    const began = ctx.clock.now();
    const mask = maskOf(ctx.env).text;
    let cycle: Cycle;
    // Jobs end also while no scan works, and while the team has no process any more.
    const withNews = (summary: string): string => [summary, ...jobs.drainLogLines()].join('; ');
    try {
      if (syncError) throw syncError;
      const { parts } = this;
      const { head } = sync.state;
      if (parts instanceof BoardReport) {
        cycle = await parts.scan(head);
        cycle.summary = withNews(cycle.summary);
      } else cycle = await new Scan(parts, jobs).run(head);
    } catch (error) {
      if (this.open && !(this.open.parts instanceof BoardReport))
        this.open.parts.claims.lookForOwn();
      const summary = withNews(describeFailure(error));
      cycle = { summary, acted: false, dispatches: 0, failed: true, error };
    }
    const ownPauseReason = this.options.shift?.agents.ownPauseReason;
    const holds = new Set(
      [jobs.pauseReason(), ownPauseReason, ...(cycle.holds ?? [])].filter(Boolean),
    );
    const hold = cycle.failed ? '' : [...holds].join('; ');
    const summary = `${cycle.failed ? 'scan failed: ' : ''}${cycle.summary}${hold ? ` (${hold})` : ''}`;
    cycle.summary = mask(summary);
    const triplet = { began, ended: ctx.clock.now(), result: cycle.summary };
    await logCycle(sync.workspace.dir, triplet).catch((error: unknown) => {
      this.options.onError?.(error);
      ctx.report.warn(`Cannot write the poll log: ${describeFailure(error)}`);
    });
    return cycle;
  }

  /** Without a process there are no jobs, and the board is only reported. */
  private get parts(): Services | BoardReport {
    const { ctx, sync, options, open } = this;
    const { clone, workspace, config } = sync;
    const { teamConfig, memberConfig, process } = sync.state;
    const basis = [teamConfig, memberConfig, process, config];
    if (open?.basis.every((part, index) => part === basis[index])) return open.parts;
    const { member, dir: workspaceDir } = workspace;
    const { human, signal, startsAfresh = false } = options;
    const board = openBoard(ctx, clone, teamConfig, undefined, authorOf({ ctx, member, config }));
    const common = { ctx, clone, board, member, workspaceDir, human, signal };
    const setup = { ...common, teamConfig, memberConfig, config };
    const parts = process
      ? servicesFor({ ...setup, process })
      : new BoardReport(setup, startsAfresh && !open);
    this.open = { basis, parts };
    return parts;
  }
}

/** For a scan with no line to the human: it reports what it would have said. */
export function unattended({ report }: Context): Pick<MemberSetup, 'human' | 'signal'> {
  const say = (text: string): Promise<void> => {
    report.info(text);
    return Promise.resolve();
  };
  return {
    human: { ask: ({ text }) => say(text), tell: say },
    signal: new AbortController().signal,
  };
}
