import { readFile, statfs } from 'node:fs/promises';
import { listProcesses } from '../../support/process-table.js';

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
  const total = async (measure: (pid: number) => Promise<number | undefined>): Promise<number> =>
    (await Promise.all(pids.map(measure))).reduce((sum: number, bytes = 0) => sum + bytes, inFiles);
  const resident = (pid: number): Promise<number | undefined> => bytesIn(pid, 'status', 'RssAnon');
  // Forks share their pages. To count each once is slow, so that only confirms.
  const share = async (pid: number): Promise<number | undefined> =>
    (await bytesIn(pid, 'smaps_rollup', 'Pss_Anon')) ?? resident(pid);
  return (await total(resident)) > limit && (await total(share)) > limit;
}

async function bytesIn(pid: number, file: string, field: string): Promise<number | undefined> {
  const text = await readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
  const kB = new RegExp(`^${field}:\\s+(\\d+) kB`, 'm').exec(text)?.[1];
  return kB === undefined ? undefined : Number(kB) * 1024;
}

/** What the sandbox has in /dev/shm, which lies in memory. */
async function sharedMemoryOf([, firstProgram]: number[]): Promise<number> {
  // It comes after bubblewrap's own init, which may not have entered the sandbox yet.
  if (firstProgram === undefined) return 0;
  const found = await statfs(`/proc/${firstProgram}/root/dev/shm`).catch(() => undefined);
  return found ? (found.blocks - found.bfree) * found.bsize : 0;
}
