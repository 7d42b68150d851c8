import { isDeepStrictEqual } from 'node:util';
import type { Channel } from '../human/channel.js';
import { openChannel } from '../human/open-channel.js';
import { backoffMs } from '../support/backoff.js';
import { systemClock, utcStamp } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { describeFailure, hasCode } from '../support/errors.js';
import { maskOf } from '../support/mask.js';
import { withAnySignal } from '../support/signals.js';
import { plural } from '../support/text.js';
import { isTransient } from '../support/transient.js';
import { type Cycle, Dispatcher } from './dispatcher.js';
import { HatLoop } from './hat-loop.js';
import { Outage } from './outage.js';
import { cooldownMsOf, LONGEST_BACKOFF_MS } from '../workspace/pace.js';
import type { RunningMember } from './shift/running-member.js';
import { onWakeCall } from './wake/signal.js';

/** Somebody may be waiting for a shift to end, and the next takes up what it leaves. */
const TRIES_AT_THE_END = 3;

interface ScanningOptions {
  once?: boolean | undefined;
  /** Where a person types answers, if one is there. */
  input?: NodeJS.ReadableStream | undefined;
  startsAfresh: boolean;
}

/** Runs a member's dispatcher and its hat loop, until it ends or needs another channel or engine. */
export async function keepScanning(
  ctx: Context,
  member: RunningMember,
  options: ScanningOptions,
): Promise<void> {
  const { workspace, config } = member.sync;
  let scanning: Scanning | undefined;
  const channel = await openChannel(ctx, {
    workspaceDir: workspace.dir,
    settings: config.RObot,
    name: workspace.member,
    input: options.input,
    controls: {
      status: () => scanning?.status() ?? 'Starting.',
      stop: () => member.halt('stopped'),
    },
  });
  try {
    const hats = await HatLoop.open(ctx, member, channel);
    scanning = new Scanning(ctx, member, { ...options, channel, hats });
    await scanning.run();
    if (member.failure) await channel.tell(`${workspace.member} has stopped. ${member.failure}`);
  } finally {
    await channel.close();
  }
}

class Scanning {
  private readonly dispatcher: Dispatcher;
  private readonly robot: unknown;
  /** Cuts the wait after the present scan short. */
  private alarm = new AbortController();
  private last: Cycle | undefined;
  /** A job has ended since the last scan began, or that scan has met an error that may pass. */
  private isScanOwed = false;
  /** This member has changed the board since `onProgress` was last called. */
  private hasProgressed = false;
  private readonly outage: Outage;
  private failures = 0;
  private hasToldOfDisk = false;

  constructor(
    private readonly ctx: Context,
    private readonly member: RunningMember,
    private readonly parts: ScanningOptions & { channel: Channel; hats: HatLoop },
  ) {
    const { channel, hats, startsAfresh } = parts;
    const wake = (): void => this.alarm.abort();
    hats.onNews = wake;
    channel.onMessage(wake);
    this.robot = member.sync.config.RObot;
    this.outage = new Outage(ctx.clock);
    member.sync.clone.refs.gather();
    const tell = async (text: string): Promise<void> => {
      await channel.tell(text);
      await member.limits.onNotice?.(text);
    };
    this.dispatcher = new Dispatcher(ctx, member.sync, {
      startsAfresh,
      human: { ask: (question) => hats.ask(question), tell },
      signal: member.abort.signal,
      shift: { member, agents: hats, pauseReason: () => this.pauseReason() },
      onEnd: (isFinished) => {
        this.isScanOwed ||= isFinished;
        this.hasProgressed ||= isFinished;
        if (isFinished) this.outage.end();
        wake();
      },
      onError: (error) => {
        this.isScanOwed ||= isTransient(describeFailure(error));
        if (isDiskFull(error)) void this.tellOf(error);
      },
      onStuck: (issue, message) =>
        channel.tell(maskOf(ctx.env).text(`#${issue} is stuck. ${message}`)),
    });
  }

  async run(): Promise<void> {
    const { ctx, member } = this;
    const { jobs } = this.dispatcher;
    const { hats } = this.parts;
    const over = new AbortController();
    const hatLoop = hats.work(over.signal, (error) => this.tellOf(error));
    const stopListening = onWakeCall(() => this.alarm.abort());
    try {
      for (;;) {
        this.alarm = new AbortController();
        const syncError = await member.catchUp();
        const goesOn = member.mayGoOn() && this.isCurrent;
        // A shift that is ending scans on while its last hats work, and once after them.
        const hasWork = jobs.areRunning || this.isScanOwed || hats.isAtWork;
        if (member.abort.signal.aborted || !(goesOn || hasWork)) break;
        await this.waitAfter(await this.scan(syncError));
      }
    } finally {
      stopListening();
      over.abort();
      await Promise.all([jobs.allEnded(), hatLoop]);
      for (const line of jobs.drainLogLines()) ctx.report.info(line);
      for (const line of jobs.takeErrors()) {
        if (!this.last?.summary.includes(line)) ctx.report.warn(line);
      }
    }
  }

  status(): string {
    const { sync, shift, tally } = this.member;
    const { hat, since } = shift.activity ?? {};
    const doings = [
      ...this.dispatcher.jobs.list().map(({ issue, work, since }) => {
        const other = work.type === 'merge' ? 'merging' : 'checking the base of';
        return `${work.type === 'job' ? `wearing ${work.hat} on` : other} #${issue} since ${since}`;
      }),
      ...(hat ? [`wearing ${hat} since ${since ?? ''}`] : []),
    ];
    const scans = `${plural(tally.cycles, 'scan')} this shift; the last: ${this.last?.summary ?? 'none yet'}`;
    return `${sync.workspace.member} is ${doings.join(', ') || 'watching the board'}. ${scans}.`;
  }

  private async scan(syncError: Error | undefined): Promise<Cycle> {
    const { ctx, member } = this;
    this.isScanOwed = false;
    const cycle = await this.dispatcher.scan(syncError);
    const { summary, dispatches, failed, error } = cycle;
    if (dispatches > 0 || summary !== this.last?.summary) {
      ctx.report[failed ? 'warn' : 'info'](`${utcStamp(ctx.clock.now())} ${summary}`);
    }
    if (isDiskFull(error)) await this.tellOf(error);
    if (dispatches > 0 && !failed) this.hasToldOfDisk = false;
    this.failures = error === undefined ? 0 : this.failures + 1;
    member.tally.cycles += 1;
    member.tally.dispatches += dispatches;
    return (this.last = cycle);
  }

  private async waitAfter({ acted, failed, expectsWork, summary }: Cycle): Promise<void> {
    const { ctx, member, alarm } = this;
    const { hats, once } = this.parts;
    const isBusy = this.dispatcher.jobs.areRunning || hats.isBusy;
    // No later scan would come by itself to a shift that is about to end.
    const isLast = !isBusy && (once === true || member.ending() !== undefined);
    const hasError = failed === true || isTransient(summary);
    const mostTries = member.ending() ? TRIES_AT_THE_END : Infinity;
    const retryMs = isLast && hasError ? this.outage.waitAfter(summary, mostTries) : undefined;
    if (retryMs !== undefined) this.isScanOwed = true;
    this.hasProgressed ||= acted;
    if (acted || alarm.signal.aborted) return;
    if (!isBusy && !hasError) this.outage.end();
    const hasMore = isBusy || expectsWork === true || retryMs !== undefined;
    if (once && !hasMore) {
      const cause = summary.replace(/^scan failed: /, '');
      if (failed && !member.ending())
        member.fail(`${member.sync.workspace.member} could not go on. ${cause}`);
      else member.finish('idle');
      return;
    }
    // No push is coming soon that the waiting ref updates could join.
    await member.sync.clone.refs.flush();
    if (this.hasProgressed && hasMore) member.limits.onProgress?.();
    this.hasProgressed = false;
    const cooldownMs = cooldownMsOf(member.sync.config);
    const ms = Math.max(cooldownMs, backoffMs(this.failures, cooldownMs, LONGEST_BACKOFF_MS));
    // Agents run in real time, so a clock that jumps must stand still while they do.
    const clock = isBusy ? systemClock : ctx.clock;
    const isAtWork = this.dispatcher.jobs.areRunning || hats.isAtWork;
    const end = isAtWork || retryMs !== undefined ? member.abort : member.drain;
    await withAnySignal([alarm.signal, end.signal], (signal) => clock.sleep(retryMs ?? ms, signal));
  }

  private pauseReason(): string | undefined {
    const { member } = this;
    if (member.ending() || !this.isCurrent) return 'the shift is ending';
    return member.shift.isSecure ? undefined : 'the lease could not be renewed';
  }

  private get isCurrent(): boolean {
    const { member } = this;
    return member.mode === 'dispatcher' && isDeepStrictEqual(member.sync.config.RObot, this.robot);
  }

  /** A full disk is told of once, and waited out. Any other such error ends the member. */
  private async tellOf(error: unknown): Promise<void> {
    const { ctx, member, parts } = this;
    if (!isDiskFull(error) || parts.once) {
      member.fail(describeFailure(error));
      return;
    }
    const notice = `${member.sync.workspace.member} has no disk space left. It goes on when you free some.`;
    if (this.hasToldOfDisk) return;
    this.hasToldOfDisk = true;
    ctx.report.warn(notice);
    await parts.channel.tell(notice);
  }
}

function isDiskFull(error: unknown): boolean {
  return hasCode(error, 'ENOSPC', 'EDQUOT');
}
