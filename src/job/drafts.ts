import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { historyOf } from '../history/history.js';
import type { Job } from '../process/next.js';
import { exists, listFolders, writeAtomic } from '../support/files.js';
import { SET_ASIDE } from '../workspace/set-aside.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import type { TeamFiles } from './publish.js';

interface Draft {
  /** `<round>-<attempt>` */
  folder: string;
  path: string;
  file: string;
}

/** A hat's documents on one issue until they are published, in a folder for each attempt. */
export class Drafts {
  /** Relative to the workspace. */
  private readonly path: string;
  private readonly dir: string;
  /** Goes up each time that any member finishes this hat. */
  private readonly round: number;

  constructor(
    private readonly workspaceDir: string,
    private readonly job: Job,
  ) {
    const { issue, hat, status } = job;
    this.path = join(SET_ASIDE, `issue-${issue.number}-${encodeURIComponent(hat)}`);
    this.dir = join(workspaceDir, this.path);
    const finished = historyOf(issue).filter(
      ({ type, from }) => type === 'outcome' && from === status,
    );
    this.round = finished.length + 1;
  }

  async keep(files: TeamFiles): Promise<void> {
    const attempts = (await listFolders(this.dir)).map((name) => Number(name.split('-')[1]) || 0);
    const folder = join(this.dir, `${this.round}-${Math.max(0, ...attempts) + 1}`);
    for (const [path, content] of Object.entries(files)) {
      if (content !== null) await writeAtomic(join(folder, path), Buffer.from(content, 'base64'));
    }
  }

  /** Gives a job's folder a copy of them all. */
  async copyTo(jobDir: string): Promise<void> {
    if (await exists(this.dir)) await cp(this.dir, join(jobDir, this.path), { recursive: true });
  }

  /** The newest draft of each document, unless a later round has published that. Relative paths. */
  async newest(): Promise<string[]> {
    const found = new Map<string, string>();
    for (const { folder, path } of await this.all()) {
      const isCurrent = folder.startsWith(`${this.round}-`);
      if (isCurrent || !(await exists(join(this.workspaceDir, TEAM_REPO, path)))) {
        found.set(path, join(this.path, folder, path));
      }
    }
    return [...found.values()];
  }

  async discard(published: TeamFiles): Promise<void> {
    const drafts = await this.all();
    const outdated = drafts.filter(({ path }) => Object.hasOwn(published, path));
    const targets = outdated.length < drafts.length ? outdated.map(({ file }) => file) : [this.dir];
    for (const target of targets) await rm(target, { recursive: true, force: true });
  }

  /** Oldest first. */
  private async all(): Promise<Draft[]> {
    const folders = await listFolders(this.dir);
    const drafts: Draft[] = [];
    for (const folder of folders.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))) {
      for (const path of this.job.writes) {
        const file = join(this.dir, folder, path);
        if (await exists(file)) drafts.push({ folder, path, file });
      }
    }
    return drafts;
  }
}
