import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

/** A live process. Zombies are left out: a container may have no init to reap them. */
interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** When it started, in the system's own unit. It tells a process from a later one with its id. */
  birth: number;
}

const hasProcFolder = (): boolean => existsSync('/proc/self/stat');

export function findProcess(pid: number): ProcessEntry | undefined {
  return hasProcFolder() ? fromProcFolder(pid) : fromPs(['-p', String(pid)])[0];
}

export function listProcesses(): ProcessEntry[] {
  if (!hasProcFolder()) return fromPs(['-A']);
  return readdirSync('/proc').flatMap((name) =>
    /^\d+$/.test(name) ? (fromProcFolder(Number(name)) ?? []) : [],
  );
}

/** Whether a process was started with `assignment`, as in `NAME=value`, in its environment. */
export function wasStartedWith(pid: number, assignment: string): boolean {
  const environment = hasProcFolder()
    ? readOrNothing(`/proc/${pid}/environ`)
    : ps(['-wwE', '-o', 'command=', '-p', String(pid)]);
  return environment.includes(assignment);
}

function fromProcFolder(pid: number): ProcessEntry | undefined {
  const stat = readOrNothing(`/proc/${pid}/stat`);
  // The name before the fields may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  if (stat === '' || fields[0] === 'Z') return undefined;
  return { pid, parent: Number(fields[1]), group: Number(fields[2]), birth: Number(fields[19]) };
}

function fromPs(selection: string[]): ProcessEntry[] {
  return ps([...selection, '-o', 'pid=,ppid=,pgid=,stat=,lstart='])
    .split('\n')
    .flatMap((line) => {
      const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
      if (state === undefined || state.startsWith('Z')) return [];
      const birth = Date.parse(`${started.join(' ')} UTC`);
      return [{ pid: Number(pid), parent: Number(parent), group: Number(group), birth }];
    });
}

function ps(args: string[]): string {
  try {
    const env = { LC_ALL: 'C', TZ: 'UTC' };
    return execFileSync('/bin/ps', args, { encoding: 'utf8', env, stdio: 'pipe' });
  } catch {
    return '';
  }
}

function readOrNothing(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
