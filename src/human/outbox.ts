import { randomUUID } from 'node:crypto';
import { readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isPlainPath, readAgentFile } from '../support/agent-files.js';
import type { Context } from '../support/context.js';
import { UsageError } from '../support/errors.js';
import { unlessMissing, writeAtomic } from '../support/files.js';
import { maskOf } from '../support/mask.js';
import { decodeText } from '../support/text.js';

export const OUTBOX = '.ralph/outbox';

/** The longest text that goes to the human: sixteen Telegram messages. */
export const MAX_MESSAGE_LENGTH = 65_536;

/** Leaves a notice for the loop to send, so that the agent needs no token. */
export async function queueProgress(
  ctx: Context,
  workspaceDir: string,
  text: string,
): Promise<void> {
  if (text.trim() === '') throw new UsageError('The message is empty. Say what has happened.');
  if (text.length > MAX_MESSAGE_LENGTH) {
    throw new UsageError(`The message is over ${MAX_MESSAGE_LENGTH} characters. Shorten it.`);
  }
  const name = `${Date.now()}-${String(process.hrtime.bigint())}-${randomUUID()}.txt`;
  await writeAtomic(join(workspaceDir, OUTBOX, name), maskOf(ctx.env).text(text));
}

/** Hands over each waiting notice, oldest first, and removes it once `take` has it. */
export async function drainOutbox(
  workspaceDir: string,
  take: (text: string) => Promise<void>,
): Promise<void> {
  const dir = join(workspaceDir, OUTBOX);
  if (!(await isPlainPath(workspaceDir, dir))) return;
  const names = (await unlessMissing(readdir(dir))) ?? [];
  for (const name of names.filter((each) => each.endsWith('.txt')).sort()) {
    try {
      const bytes = await readAgentFile(dir, name);
      if (bytes) await take(decodeText(bytes));
    } finally {
      // Going into a folder, in which an agent is at work, could end up anywhere.
      await rm(join(dir, name), { force: true }).catch(() =>
        rename(join(dir, name), join(dir, `${name}.unsent`)),
      );
    }
  }
}
