import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { utcStamp } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { withLock } from '../support/lock.js';
import { identify, isRunning } from '../support/processes.js';
import { StateFile } from '../support/state-file.js';
import { HOLDER_FILE } from '../run/state-files.js';

const holderSchema = z.object({ pid: z.int().positive(), birth: z.number(), started: z.string() });

type Holder = z.infer<typeof holderSchema>;

/** The live process that holds a workspace, if one does. */
export async function holderOf(dir: string): Promise<Holder | undefined> {
  const holder = await new StateFile(join(dir, HOLDER_FILE), holderSchema).read();
  return holder && isRunning(holder) ? holder : undefined;
}

/** Makes this process the only one that runs in a workspace. Returns the function that lets go. */
export async function holdWorkspace(ctx: Context, dir: string): Promise<() => Promise<void>> {
  const file = join(dir, HOLDER_FILE);
  await mkdir(dirname(file), { recursive: true });
  await withLock(file, async () => {
    const holder = await holderOf(dir);
    if (holder) {
      throw new UserError(
        `botminter is already running in ${dir} (process ${holder.pid}, since ${holder.started}). Stop that one first.`,
      );
    }
    const self = identify(process.pid) ?? { pid: process.pid, birth: 0 };
    new StateFile(file, holderSchema).write({ ...self, started: utcStamp(ctx.clock.now()) });
  });
  return async () => {
    if ((await holderOf(dir))?.pid === process.pid) await rm(file, { force: true });
  };
}
