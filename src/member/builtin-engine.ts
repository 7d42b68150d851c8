import { isDeepStrictEqual } from 'node:util';
import type { Channel, Question } from '../human/channel.js';
import { openChannel } from '../human/open-channel.js';
import type { LoopConfig } from '../loop/config/schema.js';
import { runLoop } from '../loop/run-loop.js';
import type { CodeHat, LoopEvent, Supervisor } from '../loop/supervisor.js';
import { hatFor, HUMAN_INTERACT } from '../loop/topics.js';
import { utcStamp } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { hasCode, UserError } from '../support/errors.js';
import { plural } from '../support/text.js';
import { knowledgeParts } from './knowledge.js';
import { Poller, type PollResult } from './poller.js';
import type { RunningMember } from './shift/running-member.js';

const LONGEST_BACKOFF_MS = 5 * 60_000;

interface BuiltinOptions {
  once?: boolean | undefined;
  /** Where a person types answers, if one is there. */
  input?: NodeJS.ReadableStream | undefined;
  startsAfresh: boolean;
}

/** Keeps a member on the built-in loop, run after run, until it ends or needs another channel. */
export async function runBuiltin(
  ctx: Context,
  member: RunningMember,
  options: BuiltinOptions,
): Promise<void> {
  const { sync } = member;
  const settings = sync.config.RObot;
  let engine: BuiltinEngine | undefined = undefined;
  const channel = await openChannel(ctx, {
    workspaceDir: sync.workspace.dir,
    settings,
    name: sync.workspace.member,
    input: options.input,
    controls: {
      status: () => engine?.status() ?? 'Starting.',
      stop: () => member.halt('stopped'),
    },
  });
  engine = new BuiltinEngine(ctx, member, channel, options);
  try {
    const isCurrent = (): boolean =>
      member.engine === 'builtin' && isDeepStrictEqual(sync.config.RObot, settings);
    while (!member.ending() && isCurrent()) {
      await engine.run().catch((error: unknown) => engine.outlast(error));
    }
  } finally {
    await Promise.all([engine.close(), channel.close()]);
  }
}

/** Supplies the loop with the scanner hat, and with what each agent needs from the team. */
class BuiltinEngine {
  private readonly poller: Poller;
  private last: PollResult | undefined;
  private obstacle: Error | undefined;
  private failures = 0;
  private isDiskFull = false;
  /** The scanner's question, until the channel has it. */
  private question: Question | undefined;
  private turns = 0;

  constructor(
    private readonly ctx: Context,
    private readonly member: RunningMember,
    private readonly channel: Channel,
    private readonly options: BuiltinOptions,
  ) {
    this.poller = new Poller(ctx, member.sync, {
      startsAfresh: options.startsAfresh,
      signal: member.now.signal,
      human: {
        tell: (text) => channel.tell(text),
        // It goes out through the loop, as an event.
        ask: (question) => Promise.resolve(void (this.question = question)),
      },
    });
  }

  /** One run of the loop. A limit or a changed config ends it, and the member goes on. */
  async run(): Promise<void> {
    const { ctx, member, channel } = this;
    const { workspace, settings, config } = member.sync;
    const { scanner, daily_budget_usd } = settings.memberConfig;
    const isUnchanged = member.unchanged();
    const turnsBefore = this.turns;
    const { reason, message } = await runLoop(ctx, {
      config: startingWithScan(config, scanner),
      workspace: workspace.dir,
      resume: true,
      supervisor: this.supervisor(config.hats[scanner] ? scanner : undefined, isUnchanged),
      human: {
        ask: (asked) => this.ask(asked),
        tell: (text) => channel.tell(text),
        inbox: () => channel.inbox(),
        acknowledge: (ids) => channel.acknowledge(ids),
        onMessage: (listener) => channel.onMessage(listener),
      },
      dailyBudgetUsd: daily_budget_usd,
      signal: member.now.signal,
      finish: member.soon.signal,
    });
    const isLimit = reason === 'max_iterations' || reason === 'max_runtime';
    if (reason === 'completed' || reason === 'cancelled') member.finish('completed');
    else if (reason === 'stopped' && !isUnchanged() && !member.ending()) {
      ctx.report.info('The config has changed. Starting a new run.');
    } else if (reason === 'stopped' || reason === 'interrupted') member.finish('stopped');
    else if (isLimit && this.turns > turnsBefore) ctx.report.info(`${message} Starting the next.`);
    else {
      await channel.tell(`${workspace.member} has stopped. ${message}`);
      throw new UserError(isLimit ? `${message} Raise that limit in ralph.yml.` : message);
    }
  }

  /** Waits out a full disk. The next run goes on as after a crash, and starts only if it can write. */
  async outlast(error: unknown): Promise<void> {
    const { ctx, member } = this;
    if (this.options.once || !hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
    if (!this.isDiskFull) {
      const notice = `${member.sync.workspace.member} has no disk space left. It goes on when you free some.`;
      ctx.report.warn(notice);
      await this.channel.tell(notice);
    }
    this.isDiskFull = true;
    this.failures += 1;
    await this.poller.close().catch(() => undefined);
    await ctx.clock.sleep(this.backoffMs, member.soon.signal);
  }

  status(): string {
    const { sync, shift, tally } = this.member;
    const { hat, issue, since } = shift.activity ?? {};
    const doing = hat
      ? `is wearing ${hat}${issue ? ` on #${issue}` : ''} since ${since ?? ''}`
      : 'is watching the board';
    const scans = `${plural(tally.cycles, 'scan')} this shift; the last: ${this.last?.summary ?? 'none yet'}`;
    return `${sync.workspace.member} ${doing}. ${scans}.`;
  }

  close(): Promise<void> {
    return this.poller.close();
  }

  private supervisor(scannerHat: string | undefined, isUnchanged: () => boolean): Supervisor {
    const { ctx, member, poller } = this;
    return {
      codeHats: scannerHat === undefined ? {} : { [scannerHat]: this.scan },
      proceed: async (hat) => {
        const isBetweenCycles = scannerHat === undefined || hat === scannerHat;
        if (isBetweenCycles) this.obstacle = await member.catchUp();
        const goesOn = (!isBetweenCycles || isUnchanged()) && member.mayGoOn();
        if (goesOn) this.turns += 1;
        return goesOn;
      },
      prepare: async (hat, events) => {
        // The hat must see what its own scan has just published.
        if (this.last?.acted) await member.catchUp();
        const setting = (await (await poller.scanner()).prepare?.(hat, events)) ?? {};
        if (setting === 'skip') return setting;
        const { dispatch } = this.last ?? {};
        const isDispatched = events.some((event) => isDeepStrictEqual(event, dispatch?.event));
        const issue = isDispatched ? dispatch?.issue : undefined;
        await member.shift.note({ hat, issue, since: utcStamp(ctx.clock.now()) });
        const parts = setting.parts ?? (await knowledgeParts(member.sync.workspace.dir));
        return { ...setting, parts };
      },
      conclude: async (hat, result) => {
        await member.shift.note(undefined);
        return (await poller.scanner()).conclude?.(hat, member.judged(result));
      },
    };
  }

  private readonly scan: CodeHat = async (_, { heldBack }) => {
    const { ctx, member, obstacle } = this;
    const unsure = member.shift.isSecure ? undefined : 'the lease could not be renewed';
    const result = await this.poller.cycle({ obstacle, heldBack: heldBack ?? unsure });
    const { summary, dispatch, acted, failed, expectsWork } = result;
    if (dispatch || summary !== this.last?.summary) {
      ctx.report[failed ? 'warn' : 'info'](`${utcStamp(ctx.clock.now())} ${summary}`);
    }
    this.last = result;
    this.failures = failed ? this.failures + 1 : 0;
    this.isDiskFull &&= failed;
    member.tally.cycles += 1;
    if (dispatch) member.tally.dispatches += 1;

    const idle = !dispatch && !acted;
    if (idle && this.options.once && !expectsWork) member.finish(failed ? 'scan-failed' : 'idle');
    return {
      events: [...this.asked(), ...(dispatch ? [dispatch.event] : [])],
      idle,
      waitMs: this.backoffMs,
    };
  };

  /** An event has no room for choices, so the scanner's question gets its own back here. */
  private ask(asked: Question): Promise<void> {
    const { question } = this;
    if (question?.text !== asked.text) return this.channel.ask(asked);
    this.question = undefined;
    return this.channel.ask(question);
  }

  private asked(): LoopEvent[] {
    return this.question ? [{ topic: HUMAN_INTERACT, payload: this.question.text }] : [];
  }

  private get backoffMs(): number {
    if (this.failures === 0) return 0;
    const seconds = Math.max(1, this.member.sync.config.event_loop.cooldown_delay_seconds);
    return Math.min(seconds * 1000 * 2 ** (this.failures - 1), LONGEST_BACKOFF_MS);
  }
}

/** The loop keeps polling with its starting event, so that must be one of the scanner's. */
function startingWithScan(config: LoopConfig, scanner: string): LoopConfig {
  const trigger = config.hats[scanner]?.triggers[0]?.replaceAll('*', 'scan');
  const { starting_event } = config.event_loop;
  if (trigger === undefined || (starting_event && hatFor(config, starting_event) === scanner)) {
    return config;
  }
  return { ...config, event_loop: { ...config.event_loop, starting_event: trigger } };
}
