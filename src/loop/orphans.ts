import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '../support/files.js';
import { readJson } from '../support/json-file.js';
import { endAbandonedTree, identify, isRunning, type ProcessTree } from '../support/processes.js';
import { AGENT_TREE_FILE } from './state-files.js';

const identity = z.object({ pid: z.int().min(1), birth: z.number() });
const recordSchema = z.object({ mark: z.uuid(), root: identity.optional(), owner: identity });

/** Notes a workspace's running agent or check on disk, where `endOrphans` finds it after a crash. */
export function trackerFor(dir: string): (tree: ProcessTree | undefined) => Promise<void> {
  const file = join(dir, AGENT_TREE_FILE);
  const owner = identify(process.pid);
  return (tree) =>
    tree
      ? writeAtomic(file, JSON.stringify({ ...tree, owner }), { fsync: false })
      : rm(file, { force: true });
}

/** Ends what a dead loop left running in a workspace. Returns how many processes that was. */
export async function endOrphans(dir: string): Promise<number> {
  const file = join(dir, AGENT_TREE_FILE);
  const record = await readJson(file, recordSchema);
  // A copy of a workspace also has a copy of this record, whose agent is no orphan.
  if (!record || isRunning(record.owner)) return 0;
  const count = await endAbandonedTree(record);
  await rm(file, { force: true });
  return count;
}
