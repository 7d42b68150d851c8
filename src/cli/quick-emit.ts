import { writeSync } from 'node:fs';
import { emitEvent } from '../loop/tools/emit.js';
import { type Clock, systemClock } from '../support/clock.js';

/**
 * Handles a plain `emit TOPIC [PAYLOAD]` before the rest of the CLI loads. False leaves the command
 * line to the CLI proper: any other command, any flag, and any failure, which it then explains.
 */
export function quickEmit(clock: Clock = systemClock): boolean {
  const [command, topic, payload, ...rest] = process.argv.slice(2);
  if (command !== 'emit' || topic === undefined || rest.length > 0) return false;
  // A payload may well start with a Markdown bullet; only a lone word can be a flag.
  if (topic.startsWith('-') || /^-\S+$/.test(payload ?? '')) return false;
  let confirmation: string;
  try {
    confirmation = emitEvent({ cwd: process.cwd(), env: process.env, clock }, { topic, payload });
  } catch {
    return false;
  }
  try {
    writeSync(1, `${confirmation}\n`);
  } catch {
    // The event is written; a closed pipe must not make the agent emit it again.
  }
  return true;
}
