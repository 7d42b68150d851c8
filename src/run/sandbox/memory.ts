import { readFile, statfs } from 'node:fs/promises';
import { listProcesses } from '../../support/process-table.js';

type Held = Record<'own' | 'shared', number>;

/**
 * Whether a process and its descendants hold more than `limit` bytes. Address space that is only
 * reserved does not count, and neither do mapped files, which the system can drop.
 */
export async function holdsMoreThan(root: number, limit: number): Promise<boolean> {
  const all = listProcesses();
  const pids = [root];
  for (const each of pids)
    pids.push(...all.flatMap(({ pid, parent }) => (parent === each ? pid : [])));
  const inFiles = await sharedMemoryOf(pids.slice(1));
  const total = async (measure: (pid: number) => Promise<Held | undefined>): Promise<number> => {
    const each = await Promise.all(pids.map(measure));
    const sum = (kind: keyof Held): number => each.reduce((n, held) => n + (held?.[kind] ?? 0), 0);
    // A file of /dev/shm that is mapped is in both figures.
    return sum('own') + Math.max(sum('shared'), inFiles);
  };
  const resident = (pid: number): Promise<Held | undefined> => heldBy(pid, 'status', 'Rss');
  // Forks share their pages. To count each once is slow, so that only confirms.
  const share = async (pid: number): Promise<Held | undefined> =>
    (await heldBy(pid, 'smaps_rollup', 'Pss_')) ?? resident(pid);
  return (await total(resident)) > limit && (await total(share)) > limit;
}

async function heldBy(pid: number, file: string, prefix: string): Promise<Held | undefined> {
  const text = await readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
  const bytes = (field: string): number =>
    Number(new RegExp(`^${prefix}${field}:\\s+(\\d+) kB`, 'm').exec(text)?.[1]) * 1024;
  const held = { own: bytes('Anon'), shared: bytes('Shmem') };
  return Number.isNaN(held.own + held.shared) ? undefined : held;
}

/** What the sandbox has in /dev/shm, which lies in memory. */
async function sharedMemoryOf([, firstProgram]: number[]): Promise<number> {
  // It comes after bubblewrap's own init, which may not have entered the sandbox yet.
  if (firstProgram === undefined) return 0;
  const found = await statfs(`/proc/${firstProgram}/root/dev/shm`).catch(() => undefined);
  return found ? (found.blocks - found.bfree) * found.bsize : 0;
}
