import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { checkedResult, checksFor } from '../../loop/checks.js';
import type { LoopConfig } from '../../loop/config/schema.js';
import { cursorAtEnd, readEvents } from '../../loop/events/reader.js';
import { appendEvent, currentEventsFile } from '../../loop/events/file.js';
import { renderPrompt } from '../../loop/prompt.js';
import type { HatResult, LoopEvent } from '../../loop/supervisor.js';
import { hatFor } from '../../loop/topics.js';
import { utcStamp } from '../../support/clock.js';
import type { Context } from '../../support/context.js';
import { writeAtomic } from '../../support/files.js';
import { readJson } from '../../support/json-file.js';
import type { Scanner, ScanResult } from '../scanner.js';
import { rescanTopic } from '../../loop/ralph-engine/derived-config.js';

const RELAY_FOLDER = '.ralph/relay';
const HANDOFF_FILE = `${RELAY_FOLDER}/handoff.json`;
// The iteration of the scanner that dispatched, and then the hat's own.
const ITERATIONS_OF_A_DISPATCH = 2;

/** A dispatch that ralph has been given, and where in its events file the answer will be. */
const handoffSchema = z.object({
  hat: z.string(),
  topic: z.string(),
  file: z.string(),
  cursor: z.object({ offset: z.number(), head: z.string() }),
  checks: z.array(z.object({ command: z.string(), cwd: z.string() })),
});

type Handoff = z.infer<typeof handoffSchema>;

interface Relay {
  workspaceDir: string;
  config: LoopConfig;
  scannerHat: string;
  scanner: Pick<Scanner, 'prepare' | 'conclude'>;
  /** Ends the checks. */
  signal?: AbortSignal;
}

interface RalphScan extends Relay {
  /** One scan, with its triplet in the poll log. */
  cycle: () => Promise<ScanResult>;
}

/**
 * `board scan` as an agent of ralph runs it. It does around the scan what the built-in loop does:
 * it concludes the hat that ran last, and queues the next event. Returns the lines to print.
 */
export async function scanForRalph(ctx: Context, scan: RalphScan): Promise<string[]> {
  const { workspaceDir, config, scannerHat, scanner } = scan;
  const file = resolve(ctx.cwd, ctx.env.RALPH_EVENTS_FILE ?? currentEventsFile(workspaceDir));
  const last = await readHandoff(workspaceDir);
  // What an earlier run left open is the scanner's to recover: the workspace has been synced since.
  if (last?.file === file) {
    const result = await resultOf(ctx, scan, last);
    if (!result) return [`Queued ${last.topic} already. Its hat has not finished.`];
    await scanner.conclude?.(last.hat, result);
  }
  await forgetHandoff(workspaceDir);
  const { summary, dispatch } = await scan.cycle();
  if (dispatch && (await handOver(ctx, scan, dispatch.event, file))) {
    return [summary, `Queued ${dispatch.event.topic}.`];
  }
  const topic = rescanTopic(config.hats[scannerHat]);
  appendEvent(file, { topic, payload: uniqueStamp(ctx) });
  return [summary, `Queued ${topic}.`];
}

/** Concludes the hat that was at work, or had just finished, when ralph ended. */
export async function concludeAfterRalph(ctx: Context, relay: Relay): Promise<void> {
  const last = await readHandoff(relay.workspaceDir);
  if (last?.file !== currentEventsFile(relay.workspaceDir)) return;
  const result = await resultOf(ctx, relay, last);
  const isCutShort = !result || (result.kind === 'check-failed' && relay.signal?.aborted);
  const interrupted = { kind: 'interrupted', reason: 'ralph ended before the hat did.' } as const;
  await relay.scanner.conclude?.(last.hat, isCutShort ? interrupted : result);
  await forgetHandoff(relay.workspaceDir);
}

function readHandoff(workspaceDir: string): Promise<Handoff | undefined> {
  return readJson(join(workspaceDir, HANDOFF_FILE), handoffSchema);
}

function forgetHandoff(workspaceDir: string): Promise<void> {
  return rm(join(workspaceDir, HANDOFF_FILE), { force: true });
}

/** False if the scanner withdrew the dispatch. */
async function handOver(
  ctx: Context,
  { workspaceDir, config, scanner }: Relay,
  event: LoopEvent,
  file: string,
): Promise<boolean> {
  const { topic } = event;
  const hat = hatFor(config, topic);
  const setting = (await scanner.prepare?.(hat, [event])) ?? {};
  if (setting === 'skip') return false;
  const payload = [event.payload, uniqueStamp(ctx), renderPrompt(setting.parts ?? [])].join('\n\n');
  appendEvent(file, { topic, payload });
  const checks = checksFor(config, hat, workspaceDir, setting.checks);
  const handoff: Handoff = { hat, topic, file, cursor: cursorAtEnd(file), checks };
  await writeAtomic(join(workspaceDir, HANDOFF_FILE), JSON.stringify(handoff));
  return true;
}

/** Undefined while the hat has yet to have its turn. */
async function resultOf(
  ctx: Context,
  { workspaceDir, config, scannerHat, signal }: Relay,
  last: Handoff,
): Promise<HatResult | undefined> {
  const rows = readEvents(last.file, last.cursor).events;
  const rescan = rescanTopic(config.hats[scannerHat]);
  const events = rows
    // A row with an iteration is ralph's own record, not an agent's event.
    .filter(({ topic, details }) => details.iteration === undefined && topic !== rescan)
    .map(({ topic, payload }) => ({ topic, payload }));
  if (events.length > 0) {
    // The workspace's own record of a running process holds ralph, and must go on doing so.
    const workspace = join(workspaceDir, RELAY_FOLDER);
    return checkedResult(ctx, events, last.checks, { workspace, signal });
  }
  const iterations = rows.filter(({ topic }) => topic === 'iteration.summary').length;
  if (iterations < ITERATIONS_OF_A_DISPATCH) return undefined;
  return { kind: 'failed', reason: `${last.hat} ended without emitting an outcome.` };
}

/** ralph ends a run as stale after three equal events, and two scans can share a second. */
function uniqueStamp({ clock }: Context): string {
  return `${utcStamp(clock.now())} ${randomUUID().slice(0, 8)}`;
}
