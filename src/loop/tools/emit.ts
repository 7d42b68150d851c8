// Agents run this in every iteration, so it is synchronous and imports no library.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Context } from '../../support/context.js';
import { messageOf, UsageError } from '../../support/errors.js';
import { workspaceRoot } from './workspace-root.js';

const TOPIC = /^[^\s\p{Cc}*-][^\s\p{Cc}*]{0,199}$/u;
const MAX_PAYLOAD_BYTES = 256 * 1024;

export interface Emission {
  topic: string;
  payload?: string;
  /** The payload is JSON, and is stored as such. */
  json?: boolean;
  ts?: string;
  /** Where to write when no run names its events file. */
  file?: string;
}

type Caller = Pick<Context, 'cwd' | 'env' | 'clock'>;

/** Appends one event to the current run's file, and returns the line that confirms it. */
export function emitEvent(ctx: Caller, emission: Emission): string {
  const { topic, ts = new Date(ctx.clock.now()).toISOString() } = emission;
  if (!TOPIC.test(topic)) {
    throw new UsageError(
      'A topic is one word of up to 200 characters with no *, like build.done. Pass the text as a second argument.',
    );
  }
  if (Number.isNaN(Date.parse(ts))) {
    throw new UsageError('--ts is not a time. Write it like 2026-03-01T09:00:00Z.');
  }
  const line = JSON.stringify({ topic, payload: payloadOf(emission), ts });
  const file = eventsFile(ctx, emission.file);
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${line}\n`);
  return `Event emitted: ${topic}`;
}

function payloadOf({ payload = '', json }: Emission): unknown {
  if (Buffer.byteLength(payload) > MAX_PAYLOAD_BYTES) {
    throw new UsageError(
      `The payload is over ${MAX_PAYLOAD_BYTES} bytes. Write it to a file and emit the file's path.`,
    );
  }
  if (payload === '') return undefined;
  try {
    return json ? JSON.parse(payload) : payload;
  } catch (error) {
    throw new UsageError(`The payload is not JSON (${messageOf(error)}). Fix it, or drop --json.`);
  }
}

function eventsFile(ctx: Caller, fallback: string | undefined): string {
  if (ctx.env.RALPH_EVENTS_FILE) return resolve(ctx.cwd, ctx.env.RALPH_EVENTS_FILE);
  const root = workspaceRoot(ctx);
  const marker = join(root, '.ralph', 'current-events');
  const current = existsSync(marker) ? readFileSync(marker, 'utf8').trim() : '';
  if (current) return resolve(root, current);
  return fallback ? resolve(ctx.cwd, fallback) : join(root, '.ralph', 'events.jsonl');
}
