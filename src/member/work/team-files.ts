import { lstat, readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../../support/context.js';
import { exists, MAX_TEXT_BYTES, unlessMissing } from '../../support/files.js';
import { gitStatus } from '../../support/git-status.js';
import type { Git } from '../../support/git.js';
import type { HomeClone } from '../../support/home-clone.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import { agentGit } from './agent-git.js';

/** Content in base64 by path; null for a deleted file. */
export type TeamFiles = Record<string, string | null>;

export interface Harvest {
  files: TeamFiles;
  /** The paths that were changed without leave, or that are no plain file of a fit size. */
  dropped: string[];
}

/** The agent's checkout of the team repo. The scanner takes files from it, and believes none. */
export class TeamCheckout {
  private readonly git: Git;

  constructor(ctx: Context, workspaceDir: string) {
    this.git = agentGit(ctx, join(workspaceDir, TEAM_REPO));
  }

  async head(): Promise<string | undefined> {
    if (!(await this.isThere())) return undefined;
    const result = await this.git.attempt(['rev-parse', '--verify', 'HEAD']);
    return result.ok ? result.stdout : undefined;
  }

  /** What a hat has changed since `base`, committed or not. Undefined if nothing. */
  async harvest(base: string, allowed: string[]): Promise<Harvest | undefined> {
    if (!(await this.isThere())) return undefined;
    const { head, dirty } = await gitStatus(this.git);
    if (head === base && dirty.length === 0) return undefined;
    const diff = ['diff', '--name-only', '--no-renames', '-z', base, '--'];
    const committed = head === base ? [] : (await this.git.run(diff)).split('\0').filter(Boolean);
    const harvest: Harvest = { files: {}, dropped: [] };
    for (const path of new Set([...committed, ...dirty])) {
      const content = allowed.includes(path) ? await this.contentOf(path) : undefined;
      if (content === undefined) harvest.dropped.push(path);
      else harvest.files[path] = content;
    }
    return harvest;
  }

  async reset(base: string): Promise<void> {
    await this.git.run(['reset', '--hard', '--quiet', base]);
    await this.git.run(['clean', '-ffdq']);
  }

  private isThere(): Promise<boolean> {
    return exists(join(this.git.dir, '.git'));
  }

  private async contentOf(path: string): Promise<string | null | undefined> {
    const file = join(await realpath(this.git.dir), path);
    const found = await unlessMissing(lstat(file));
    if (!found) return null;
    // A link could publish any file on this machine.
    const isPlain = found.isFile() && (await realpath(file)) === file;
    return isPlain && found.size <= MAX_TEXT_BYTES ? readFile(file, 'base64') : undefined;
  }
}

/** Commits a hat's files to the home. Doing it again changes nothing. */
export async function publish(clone: HomeClone, issue: number, files: TeamFiles): Promise<void> {
  const entries = Object.entries(files);
  await clone.commit(async (head) => {
    const present = await clone.objects.readAll(entries.map(([path]) => `${head}:${path}`));
    const changed = entries
      .filter(([, content], index) => (present[index]?.toString('base64') ?? null) !== content)
      .map(
        ([path, content]) =>
          [path, content === null ? null : Buffer.from(content, 'base64')] as const,
      );
    if (changed.length === 0) return undefined;
    return { message: `Publish the documents of #${issue}`, files: new Map(changed) };
  });
}
