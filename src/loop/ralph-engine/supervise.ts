import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Refusal, refusalInText } from '../../run/refusal.js';
import type { LoopConfig } from '../config/schema.js';
import { cursorAtEnd, readEvents } from '../events/reader.js';
import { currentEventsFile } from '../events/file.js';
import { EVENTS_MARKER, STOP_REQUEST_FILE } from '../../run/state-files.js';
import type { PromptPart } from '../../run/prompt.js';
import { backoffMs } from '../../support/backoff.js';
import { steadyNow, systemClock } from '../../support/clock.js';
import type { Context } from '../../support/context.js';
import { formatDuration } from '../../support/duration.js';
import { UserError } from '../../support/errors.js';
import { exists, writeAtomic } from '../../support/files.js';
import { oneLine } from '../../support/text.js';
import { deriveConfig, lostOnRalph, writeDerivedConfig } from './derived-config.js';
import { runRalph } from './ralph-process.js';
import { prepareRobot, type Robot } from './robot.js';

const ASK_EVERY_MS = 2000;
const SHORTEST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30 * 60_000;
const MOST_FAILURES = 8;
const LAST_ROW_BYTES = 8192;
const LIMITS = ['max_iterations', 'max_runtime'];
const FINAL_REASONS = ['completed', 'cancelled', 'stopped', 'max_cost'];

interface RalphEnding {
  reason: string;
  iterations: number;
  /** What the last agent's last words would mean, if it failed. */
  refusal?: Refusal;
}

interface RalphShift {
  workspace: { dir: string };
  config: LoopConfig;
  scannerHat: string;
  /** Ends ralph and its agent at once. */
  signal: AbortSignal;
  /** Asked every few seconds. False lets the iteration under way finish, and then returns. */
  proceed: () => Promise<boolean>;
  /** What the hats are told besides their instructions. Read anew for each run. */
  parts?: () => Promise<PromptPart[]>;
}

/**
 * Keeps a member running on ralph-orchestrator. Returns ralph's reason if it ended the work itself
 * (completed, cancelled, stopped, max_cost), and undefined if the caller did.
 */
export async function superviseRalph(ctx: Context, shift: RalphShift): Promise<string | undefined> {
  const lost = lostOnRalph(shift.config);
  if (lost.length > 0) ctx.report.warn(`The ralph engine does not act on ${lost.join(', ')}.`);
  const robot = await prepareRobot(ctx, shift.workspace.dir, shift.config);
  if (robot.obstacle) ctx.report.info(`${robot.obstacle} ralph runs without Telegram.`);
  const cooldownMs = shift.config.event_loop.cooldown_delay_seconds * 1000;
  const streak = new FailureStreak();
  while (!shift.signal.aborted && (await shift.proceed())) {
    const began = steadyNow(ctx.clock);
    const run = await runOnce(ctx, shift, robot);
    if (run === undefined) break;
    if (FINAL_REASONS.includes(run.reason)) return run.reason;
    const isHealthy = LIMITS.includes(run.reason) && run.iterations > 0;
    if (isHealthy || steadyNow(ctx.clock) - began > LONGEST_WAIT_MS) streak.forget();
    if (!isHealthy) streak.add(run);
    const firstMs = Math.max(cooldownMs, SHORTEST_WAIT_MS);
    const waitMs = Math.max(cooldownMs, backoffMs(streak.count + 1, firstMs, LONGEST_WAIT_MS));
    const notice = `ralph ended (${run.reason}). It starts again in ${formatDuration(waitMs)}.`;
    if (isHealthy) ctx.report.info(notice);
    else ctx.report.warn(notice);
    if (!(await waitOut(ctx, shift, waitMs))) break;
  }
  return undefined;
}

/** The runs in a row that ended badly. */
class FailureStreak {
  count = 0;
  private failures = 0;

  forget(): void {
    this.count = this.failures = 0;
  }

  /** Throws where another start would be of no use. A usage limit passes by itself. */
  add({ reason, refusal }: RalphEnding): void {
    if (refusal?.kind === 'auth') {
      throw new UserError(
        "Authentication failed for ralph's agent. Check the model's credential, or log in again.",
      );
    }
    this.count += 1;
    if (refusal || ++this.failures < MOST_FAILURES) return;
    throw new UserError(
      `ralph failed ${MOST_FAILURES} times in a row, last with ${reason}. Fix what its output above shows, and launch again.`,
    );
  }
}

/** Undefined if the caller ended the run. */
async function runOnce(
  ctx: Context,
  shift: RalphShift,
  robot: Robot,
): Promise<RalphEnding | undefined> {
  const { workspace, config, scannerHat, signal } = shift;
  const { dir } = workspace;
  const derived = deriveConfig({
    config,
    scannerHat,
    robot: robot.isOn,
    parts: (await shift.parts?.()) ?? [],
  });
  await writeDerivedConfig(dir, derived);
  const forget = (file: string): Promise<void> => rm(join(dir, file), { force: true });
  await Promise.all([STOP_REQUEST_FILE, EVENTS_MARKER].map(forget));

  const over = new AbortController();
  const running = runRalph(ctx, { dir, config, botToken: robot.bot?.token, signal }).finally(() =>
    over.abort(),
  );
  const [run, watch] = await Promise.allSettled([running, stopWhenAsked(shift, over.signal)]);
  await forget(STOP_REQUEST_FILE);
  if (run.status === 'rejected') throw run.reason;
  if (watch.status === 'rejected') throw watch.reason;
  if (signal.aborted || watch.value) return undefined;
  // ralph names its events file once it has accepted the config.
  if (!(await exists(join(dir, EVENTS_MARKER)))) {
    const said = oneLine(run.value.lastLines.join(' '));
    throw new UserError(`ralph did not start. Fix ralph.yml, or use '--engine builtin': ${said}`);
  }
  const refusal = refusalInText(run.value.lastWords.join('\n'), ctx.clock.now());
  return { ...endingIn(currentEventsFile(dir)), refusal };
}

/** The exit code does not tell a limit from a bad flag; the last row of the events file does. */
function endingIn(file: string): RalphEnding {
  const end = cursorAtEnd(file);
  const { events } = readEvents(file, { ...end, offset: Math.max(0, end.offset - LAST_ROW_BYTES) });
  const last = events.findLast(({ topic }) => topic === 'loop.terminate');
  const reason = /^## Reason\n(\w+)/.exec(last?.payload ?? '')?.[1] ?? 'crashed';
  return { reason, iterations: Number(last?.details.iteration ?? 0) };
}

/** True if it asked ralph to stop. A `proceed` that fails stops ralph too. */
async function stopWhenAsked(shift: RalphShift, over: AbortSignal): Promise<boolean> {
  try {
    do {
      await systemClock.sleep(ASK_EVERY_MS, over);
      if (over.aborted) return false;
    } while (await shift.proceed());
    return true;
  } finally {
    if (!over.aborted) await writeAtomic(join(shift.workspace.dir, STOP_REQUEST_FILE), '');
  }
}

/** False if the caller wants no further run. */
async function waitOut(ctx: Context, shift: RalphShift, waitMs: number): Promise<boolean> {
  for (let left = waitMs; left > 0; left -= ASK_EVERY_MS) {
    await ctx.clock.sleep(Math.min(left, ASK_EVERY_MS), shift.signal);
    if (shift.signal.aborted || (left > ASK_EVERY_MS && !(await shift.proceed()))) return false;
  }
  return true;
}
