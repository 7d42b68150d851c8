import { spawnSync } from 'node:child_process';

/** The terminal, if a person can type at it. A background job that read it would be suspended. */
export function personInput(): NodeJS.ReadableStream | undefined {
  if (!process.stdin.isTTY) return undefined;
  const args = ['-o', 'pgid=', '-o', 'tpgid=', '-p', String(process.pid)];
  const { output } = spawnSync('ps', args, { encoding: 'utf8' }) as { output: string[] | null };
  const [group, foreground] = output?.[1]?.trim().split(/\s+/) ?? [];
  return group === foreground ? process.stdin : undefined;
}
