import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { runChecks } from '../../loop/checks.js';
import type { LoopConfig } from '../../loop/config-schema.js';
import { cursorAtEnd, readEvents } from '../../loop/event-reader.js';
import { appendEvent, currentEventsFile } from '../../loop/events-file.js';
import { renderPrompt } from '../../loop/prompt.js';
import type { HatResult, LoopEvent } from '../../loop/supervisor.js';
import { hatFor } from '../../loop/topics.js';
import { utcStamp } from '../../support/clock.js';
import type { Context } from '../../support/context.js';
import { writeAtomic } from '../../support/files.js';
import { readJson } from '../../support/json-file.js';
import type { Scanner, ScanResult } from '../scanner.js';
import { checksOf, rescanTopic } from './derived-config.js';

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

export interface RalphScan {
  workspaceDir: string;
  config: LoopConfig;
  scannerHat: string;
  scanner: Pick<Scanner, 'prepare' | 'conclude'>;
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
  const last = await readJson(join(workspaceDir, HANDOFF_FILE), handoffSchema);
  if (last) {
    const result = await resultOf(ctx, scan, last, file);
    if (!result) return [`Queued ${last.topic} already. Its hat has not finished.`];
    await scanner.conclude?.(last.hat, result);
    await rm(join(workspaceDir, HANDOFF_FILE), { force: true });
  }
  const { summary, dispatch } = await scan.cycle();
  if (dispatch && (await handOver(ctx, scan, dispatch.event, file))) {
    return [summary, `Queued ${dispatch.event.topic}.`];
  }
  const topic = rescanTopic(config.hats[scannerHat]);
  appendEvent(file, { topic, payload: uniqueStamp(ctx) });
  return [summary, `Queued ${topic}.`];
}

/** False if the scanner withdrew the dispatch. */
async function handOver(
  ctx: Context,
  { workspaceDir, config, scanner }: RalphScan,
  event: LoopEvent,
  file: string,
): Promise<boolean> {
  const { topic } = event;
  const hat = hatFor(config, topic);
  const setting = (await scanner.prepare?.(hat, [event])) ?? {};
  if (setting === 'skip') return false;
  const payload = [event.payload, uniqueStamp(ctx), renderPrompt(setting.parts ?? [])].join('\n\n');
  appendEvent(file, { topic, payload });
  const own = checksOf(config, config.hats[hat]).map((command) => ({ command, cwd: workspaceDir }));
  const checks = [...own, ...(setting.checks ?? [])];
  const handoff: Handoff = { hat, topic, file, cursor: cursorAtEnd(file), checks };
  await writeAtomic(join(workspaceDir, HANDOFF_FILE), JSON.stringify(handoff));
  return true;
}

/** Undefined while the hat has yet to have its turn. */
async function resultOf(
  ctx: Context,
  { workspaceDir, config, scannerHat }: RalphScan,
  last: Handoff,
  currentFile: string,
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
    const failure = await runChecks(ctx, last.checks, { workspace });
    return failure ? { kind: 'check-failed', ...failure, events } : { kind: 'succeeded', events };
  }
  if (
    rows.filter(({ topic }) => topic === 'iteration.summary').length >= ITERATIONS_OF_A_DISPATCH
  ) {
    return { kind: 'failed', reason: `${last.hat} ended without emitting an outcome.` };
  }
  if (last.file === currentFile) return undefined;
  return { kind: 'interrupted', reason: 'ralph ended before the hat had finished.' };
}

/** ralph ends a run as stale after three equal events, and two scans can share a second. */
function uniqueStamp({ clock }: Context): string {
  return `${utcStamp(clock.now())} ${randomUUID().slice(0, 8)}`;
}
