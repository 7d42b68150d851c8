import { lstat, readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../../support/context.js';
import { exists, MAX_TEXT_BYTES, unlessMissing } from '../../support/files.js';
import type { Git } from '../../support/git/git.js';
import { SET_ASIDE } from '../workspace/set-aside.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import { agentGit, statusIfSound } from '../code/agent-git.js';
import { secretIn } from '../code/leaks.js';
import type { TeamFiles } from './publish.js';

interface Harvest {
  files: TeamFiles;
  /** The paths that were changed without leave, or that are not fit to publish. */
  dropped: string[];
}

/** The agent's checkout of the team repo. The scanner takes files from it, and believes none. */
export class TeamCheckout {
  private readonly git: Git;

  constructor(
    private readonly ctx: Context,
    workspaceDir: string,
  ) {
    this.git = agentGit(ctx, join(workspaceDir, TEAM_REPO));
  }

  async head(): Promise<string | undefined> {
    if (!(await exists(this.git.dir))) return undefined;
    return (await this.lines(['rev-parse', '--quiet', '--verify', 'HEAD']))[0];
  }

  /** The commits in which syncs have kept work that was done on `base`, newest first. */
  setAsideSince(base: string): Promise<string[]> {
    const flags = ['--sort=-committerdate', '--format=%(objectname)', `--contains=${base}`];
    return this.lines(['for-each-ref', ...flags, `refs/heads/${SET_ASIDE}/*/work`]);
  }

  /**
   * The sync at a restart moves the checkout on, and sets aside what a hat that was cut off wrote
   * since `base`. This brings those of its files back that it may publish, and returns the new base.
   */
  async resume(base: string, allowed: string[], older: string[] = []): Promise<string | undefined> {
    const status = await statusIfSound(this.git);
    if (!status || allowed.every((path) => status.dirty.includes(path))) return status?.head;
    const commit = (await this.setAsideSince(base)).find((aside) => !older.includes(aside));
    if (commit) {
      for (const path of await this.changed(base, commit)) {
        const isWanted = allowed.includes(path) && !status.dirty.includes(path);
        if (isWanted) await this.git.attempt(['checkout', commit, '--', path]);
      }
    }
    return status.head;
  }

  /** What a hat has changed since `base`, committed or not. Undefined if nothing. */
  async harvest(base: string, allowed: string[]): Promise<Harvest | undefined> {
    const { head = base, dirty = [] } = (await statusIfSound(this.git)) ?? {};
    if (head === base && dirty.length === 0) return undefined;
    const committed = head === base ? [] : await this.changed(base, head);
    const harvest: Harvest = { files: {}, dropped: [] };
    for (const path of new Set([...committed, ...dirty])) {
      const content = allowed.includes(path) ? await this.contentOf(path) : undefined;
      if (content === undefined) harvest.dropped.push(path);
      else harvest.files[path] = content;
    }
    return harvest;
  }

  /** What this leaves, the next sync sets aside. */
  async reset(base: string): Promise<void> {
    await this.git.attempt(['reset', '--hard', '--quiet', base]);
    await this.git.attempt(['clean', '-ffdq']);
  }

  private changed(from: string, to: string): Promise<string[]> {
    return this.lines(['diff-tree', '-r', '--name-only', from, to]);
  }

  private async lines(args: string[]): Promise<string[]> {
    return (await this.git.attempt(args)).stdout.split('\n').filter(Boolean);
  }

  private async contentOf(path: string): Promise<string | null | undefined> {
    const file = join(await realpath(this.git.dir), path);
    const found = await unlessMissing(lstat(file));
    if (!found) return null;
    // A link could publish any file on this machine.
    const isPlain = found.isFile() && (await realpath(file)) === file;
    if (!isPlain || found.size > MAX_TEXT_BYTES) return undefined;
    const content = await readFile(file);
    return secretIn(this.ctx.env, content) ? undefined : content.toString('base64');
  }
}
