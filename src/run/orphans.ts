import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { Context } from '../support/context.js';
import { readText } from '../support/files.js';
import { parseJson } from '../support/json-file.js';
import { endAbandonedTree, identify, isRunning, type ProcessTree } from '../support/processes.js';
import { plural } from '../support/text.js';
import { AGENT_TREE_FILE } from './state-files.js';

const identity = z.object({ pid: z.int().min(1), birth: z.number() });
const recordSchema = z.object({ mark: z.uuid(), root: identity.optional(), owner: identity });

/** Notes a workspace's running agent or check on disk, where `endOrphans` finds it after a crash. */
export function trackerFor(dir: string): (tree: ProcessTree | undefined) => void {
  const file = join(dir, AGENT_TREE_FILE);
  const owner = identify(process.pid);
  return (tree) => {
    if (tree) {
      mkdirSync(dirname(file), { recursive: true });
      // Each record adds to the last, so a kill in between loses neither.
      appendFileSync(file, `\n${JSON.stringify({ ...tree, owner })}`);
    } else rmSync(file, { force: true });
  };
}

/** Ends what a dead loop left running in a workspace. Returns how many processes that was. */
export async function endOrphans(dir: string): Promise<number> {
  const file = join(dir, AGENT_TREE_FILE);
  const lines = (await readText(file))?.split('\n') ?? [];
  const record = lines
    .map((line) => recordSchema.safeParse(parseJson(line)).data)
    .findLast(Boolean);
  // A copy of a workspace also has a copy of this record, whose agent is no orphan.
  if (!record || isRunning(record.owner)) return 0;
  const count = await endAbandonedTree(record);
  rmSync(file, { force: true });
  return count;
}

/** The same, telling the user if there were any. */
export async function endOrphansAloud(ctx: Pick<Context, 'report'>, dir: string): Promise<void> {
  const count = await endOrphans(dir);
  if (count > 0) ctx.report.info(`Ended ${plural(count, 'orphan')} that the last run left behind.`);
}
