import { createHash } from 'node:crypto';
import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { LoopEvent } from './supervisor.js';

const EVENTS_REMEMBERED = 100;
const MOST_FILES = 50_000;
// Builds and git's own bookkeeping change without any work being done.
const SKIPPED = new Set(['.git', '.ralph', 'node_modules', 'target', '__pycache__', '.venv']);
const ALSO_WATCHED = ['.ralph/agent', '.git/logs/HEAD'];

/** Counts the paid iterations in a row that neither changed a file nor said anything new. */
export class ProgressWatch {
  idleIterations = 0;
  readonly #recent: string[] = [];
  #lastChange: number | undefined;

  constructor(private readonly workspace: string) {}

  /** Takes note of an iteration that published `events`. */
  observe(events: LoopEvent[]): void {
    const hashes = events.map(({ topic, payload }) =>
      createHash('sha256').update(`${topic} ${payload}`).digest('base64'),
    );
    const fresh = hashes.filter((hash) => !this.#recent.includes(hash));
    this.#recent.push(...fresh);
    this.#recent.splice(0, this.#recent.length - EVENTS_REMEMBERED);
    this.idleIterations = fresh.length > 0 || this.#filesChanged() ? 0 : this.idleIterations + 1;
  }

  #filesChanged(): boolean {
    const before = this.#lastChange;
    this.#lastChange = lastChangeIn(this.workspace);
    return this.#lastChange === undefined || this.#lastChange !== before;
  }
}

/** Undefined where there are too many files to tell. */
function lastChangeIn(workspace: string): number | undefined {
  const paths = [workspace, ...ALSO_WATCHED.map((path) => join(workspace, path))];
  let newest = 0;
  for (const path of paths) {
    if (paths.length > MOST_FILES) return undefined;
    try {
      const found = lstatSync(path === workspace ? `${path}/` : path);
      newest = Math.max(newest, found.ctimeMs);
      if (!found.isDirectory()) continue;
      for (const name of readdirSync(path)) if (!SKIPPED.has(name)) paths.push(join(path, name));
    } catch {
      // What cannot be read shows no progress.
    }
  }
  return newest;
}
