import { rm } from 'node:fs/promises';
import { join } from 'node:path';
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
    const name = `issue-${job.issue.number}-${encodeURIComponent(job.hat)}`;
    this.dir = join(workspaceDir, SET_ASIDE, name);
  }

  async keep(files: TeamFiles): Promise<void> {
    const [last = 0] = await this.attempts();
    for (const [path, content] of Object.entries(files)) {
      if (content === null) continue;
      await writeAtomic(join(this.dir, String(last + 1), path), Buffer.from(content, 'base64'));
    }
  }

  /** The newest draft of each document that has one. */
  async newest(): Promise<string[]> {
    const found = new Map<string, string>();
    for (const attempt of await this.attempts()) {
      for (const path of this.job.writes) {
        const file = join(this.dir, String(attempt), path);
        if (!found.has(path) && (await exists(file))) found.set(path, file);
      }
    }
    return [...found.values()];
  }

  discard(): Promise<void> {
    return rm(this.dir, { recursive: true, force: true });
  }

  /** Newest first. */
  private async attempts(): Promise<number[]> {
    const names = await listFolders(this.dir);
    return names
      .map(Number)
      .filter(Number.isInteger)
      .sort((a, b) => b - a);
  }
}
