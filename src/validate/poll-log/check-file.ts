import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { exists, unlessMissing, userPath } from '../../support/files.js';
import { checkPollLog, type PollLogLimits, type PollLogReport } from './check.js';

/** Checks a log on disk, after its rotated half `FILE.1` if there is one. */
export async function checkPollLogFile(
  ctx: Context,
  file: string,
  limits: PollLogLimits,
): Promise<PollLogReport> {
  const path = userPath(ctx, file);
  const found = await unlessMissing(stat(path));
  if (!found || found.isDirectory()) {
    throw new UserError(`${file} is not a file. Name the poll-log.txt in a member's workspace.`);
  }
  const hasEarlier = await exists(`${path}.1`);
  return checkPollLog(bytesOf(path), {
    file,
    limits,
    now: ctx.clock.now(),
    earlier: hasEarlier ? { file: `${file}.1`, source: bytesOf(`${path}.1`) } : undefined,
  });
}

/** Opens the file only when it is read, so that a failure has somebody to catch it. */
async function* bytesOf(path: string): AsyncGenerator<Uint8Array> {
  yield* createReadStream(path);
}
