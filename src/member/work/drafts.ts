import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { historyOf } from '../../process/history.js';
import type { Job } from '../../process/next.js';
import { exists, listFolders, writeAtomic } from '../../support/files.js';
import { SET_ASIDE } from '../workspace/set-aside.js';
import type { TeamFiles } from './publish.js';

/** A hat's documents on one issue until they are published, in a numbered folder for each attempt. */
export class Drafts {
  private readonly dir: string;

  constructor(
    workspaceDir: string,
    private readonly job: Job,
  ) {
    // Once any member has finished this hat, what was drafted for that round is outdated.
    const finished = historyOf(job.issue).filter(
      ({ type, from }) => type === 'outcome' && from === job.status,
    );
    const name = `issue-${job.issue.number}-${encodeURIComponent(job.hat)}-${finished.length + 1}`;
    this.dir = join(workspaceDir, SET_ASIDE, name);
  }

  async keep(files: TeamFiles): Promise<void> {
    const [last = 0] = await this.attempts();
    for (const [path, content] of Object.entries(files)) {
      if (content !== null)
        await writeAtomic(this.fileOf(last + 1, path), Buffer.from(content, 'base64'));
    }
  }

  /** The newest draft of each document that has one. */
  async newest(): Promise<string[]> {
    const found = new Map<string, string>();
    for (const attempt of await this.attempts()) {
      for (const path of this.job.writes) {
        const file = this.fileOf(attempt, path);
        if (!found.has(path) && (await exists(file))) found.set(path, file);
      }
    }
    return [...found.values()];
  }

  async discard(published: TeamFiles): Promise<void> {
    for (const attempt of await this.attempts()) {
      for (const path of Object.keys(published))
        await rm(this.fileOf(attempt, path), { force: true });
    }
    if ((await this.newest()).length === 0) await rm(this.dir, { recursive: true, force: true });
  }

  private fileOf(attempt: number, path: string): string {
    return join(this.dir, String(attempt), path);
  }

  /** Newest first. */
  private async attempts(): Promise<number[]> {
    const numbers = (await listFolders(this.dir)).map(Number).filter(Number.isInteger);
    return numbers.sort((a, b) => b - a);
  }
}
