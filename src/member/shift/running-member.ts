import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_HAT_TIMEOUT_SECONDS, type LoopConfig } from '../../loop/config/schema.js';
import type { HatResult } from '../../loop/supervisor.js';
import type { Context } from '../../support/context.js';
import type { Engine } from '../../team/member-config.js';
import type { TeamSync } from '../team-sync.js';
import type { Shift } from './shift.js';

// Time to push a hat's work and save the member's state.
const WIND_DOWN_MS = 2 * 60_000;
const LOOK_EVERY_MS = 500;

export type EndReason =
  | 'shift-over'
  | 'idle'
  | 'scan-failed'
  | 'completed'
  | 'stopped'
  | 'paused'
  | 'removed'
  | 'lease-lost';

export interface ShiftLimits {
  /** No hat starts after this long. The one under way finishes. */
  forMs?: number | undefined;
  /** How long the token lasts. The shift ends early enough for a hat to finish before that. */
  tokenMs?: number | undefined;
  /** Stops the member now. */
  signal: AbortSignal;
  /** Instead of the one in member.yml. */
  engine?: Engine | undefined;
}

/** The longest that one of a member's hats may work. */
export function longestHatMs(config: LoopConfig | undefined): number {
  const limits = Object.values(config?.hats ?? {}).map(
    ({ timeout }) => timeout || DEFAULT_HAT_TIMEOUT_SECONDS,
  );
  return (Math.max(0, ...limits) || DEFAULT_HAT_TIMEOUT_SECONDS) * 1000;
}

/** What both engines share in a shift: the member's config, its shift, and when to end. */
export class RunningMember {
  readonly tally = { cycles: 0, dispatches: 0 };
  /** Aborts when the member is to end at once, its agent included. */
  readonly now = new AbortController();
  /** Aborts when the member is to end after the hat under way. */
  readonly soon = new AbortController();
  private reason: EndReason | undefined;
  private hasStarted = false;
  private readonly began: number;
  private readonly watch: NodeJS.Timeout;

  constructor(
    private readonly ctx: Context,
    readonly sync: TeamSync,
    readonly shift: Shift,
    private readonly limits: ShiftLimits,
  ) {
    this.began = ctx.clock.now();
    this.watch = setInterval(() => this.ending(), LOOK_EVERY_MS);
    this.haltOn(limits.signal, 'stopped');
    this.haltOn(shift.lost.signal, 'lease-lost');
  }

  get engine(): Engine {
    return this.limits.engine ?? this.sync.settings.memberConfig.engine;
  }

  /** Why the shift is ending, once it is. */
  ending(): EndReason | undefined {
    const { sync, limits } = this;
    const elapsed = this.ctx.clock.now() - this.began;
    if (sync.isRemoved) this.finish('removed');
    if (sync.settings.memberConfig.paused) this.finish('paused');
    const isOver = elapsed >= Math.min(limits.forMs ?? Infinity, this.lastStartMs);
    if (isOver && this.hasStarted) this.finish('shift-over');
    if (elapsed >= this.usableMs) this.halt('shift-over');
    return this.reason;
  }

  /** Whether another iteration may start. However short a shift is, it gets one. */
  mayGoOn(): boolean {
    const goesOn = this.ending() === undefined;
    this.hasStarted = true;
    return goesOn;
  }

  /** A hat that the token's end cuts short has timed out. Else every shift would pay for it anew. */
  judged(result: HatResult): HatResult {
    const isOutOfTime = this.ctx.clock.now() - this.began >= this.usableMs;
    if (result.kind !== 'interrupted' || !isOutOfTime) return result;
    return { kind: 'failed', reason: "the hat was still at work when its shift's token ran out" };
  }

  finish(reason: EndReason): void {
    this.reason ??= reason;
    this.soon.abort();
  }

  halt(reason: EndReason): void {
    this.finish(reason);
    this.now.abort();
  }

  /** Takes the team's latest commits and saves if it is time. Returns what went wrong, if anything. */
  async catchUp({ sync = true } = {}): Promise<Error | undefined> {
    await this.shift.saveIfDue();
    return this.sync.follow({ sync });
  }

  /** A test of whether the member still has the loop, the budget and the engine that it has now. */
  unchanged(): () => boolean {
    const { sync } = this;
    const { config } = sync;
    const { memberConfig } = sync.settings;
    return () =>
      sync.config === config && isDeepStrictEqual(sync.settings.memberConfig, memberConfig);
  }

  close(): void {
    clearInterval(this.watch);
  }

  private get usableMs(): number {
    const { tokenMs = Infinity } = this.limits;
    return Math.max(tokenMs - WIND_DOWN_MS, tokenMs / 2);
  }

  /** A token too short for the longest hat is shared half and half, or no hat would ever start. */
  private get lastStartMs(): number {
    return Math.max(this.usableMs - longestHatMs(this.sync.config), this.usableMs / 2);
  }

  private haltOn(signal: AbortSignal, reason: EndReason): void {
    if (signal.aborted) this.halt(reason);
    signal.addEventListener('abort', () => this.halt(reason), { once: true });
  }
}
