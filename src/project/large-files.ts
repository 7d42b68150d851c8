import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import { readAgentFile } from '../support/agent-files.js';
import type { Context } from '../support/context.js';
import { HostError } from '../support/errors.js';
import { exists, unlessMissing, writeAtomic } from '../support/files.js';
import type { Git } from '../support/git/git.js';
import { GitObjects } from '../support/git/objects.js';
import { type Secret, secretsIn } from '../support/mask.js';
import { PROJECT_TOKEN_VARIABLE } from '../support/secrets.js';
import { type Tip, UNPUSHED } from './branches.js';
import { manifestsOf } from './manifests.js';

const POINTER = /^version https:\/\/git-lfs\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n/;
const MAX_POINTER_BYTES = 1024;

export function hasGitLfs({ env }: Pick<Context, 'env'>): boolean {
  return which.sync('git-lfs', { path: env.PATH ?? '', nothrow: true }) !== null;
}

export async function usesGitLfs(git: Git, commit: string): Promise<boolean> {
  const files = (await manifestsOf(git, commit)).filter((path) => path.endsWith('.gitattributes'));
  if (files.length === 0) return false;
  const paths = files.map((path) => `:(literal)${path}`);
  const flags = ['--quiet', '--extended-regexp', '^[^#]*[[:space:]]filter=lfs'];
  return (await git.attempt(['grep', ...flags, commit, '--', ...paths])).ok;
}

/**
 * A project's Git LFS files. They lie beside the member's bare clone, which alone talks to the server;
 * an agent's clone borrows them, as it does git's objects. Without git-lfs this does nothing.
 */
export class LargeFiles {
  private readonly isInstalled: boolean;
  private readonly store: string;
  private readonly objects: GitObjects;
  private enabled: Promise<void> | undefined;

  constructor(
    private readonly ctx: Context,
    private readonly git: Git,
    private readonly project: { name: string; max_change_mb: number },
  ) {
    this.isInstalled = hasGitLfs(ctx);
    this.objects = new GitObjects(git);
    this.store = join(git.dir, 'lfs');
  }

  /** Sets the filter up in the bare clone, whose config each checkout copies. */
  enable(isNew: boolean): Promise<void> {
    if (isNew) this.enabled = undefined;
    return (this.enabled ??= this.configure().catch((error: unknown) => {
      this.enabled = undefined;
      throw error;
    }));
  }

  /** Brings the large files of these commits here. */
  async download(main: Tip, commits: string[]): Promise<void> {
    if (!this.isInstalled || !(await usesGitLfs(this.git, commits[0] ?? main.commit))) return;
    // git-lfs reads .lfsconfig at HEAD, and an agent's must not say where the token goes.
    await this.git.run(['update-ref', 'HEAD', main.commit]);
    await this.transfer(['fetch', 'origin', ...new Set(commits)]);
  }

  /** Copies the large files of an agent's commits here, from its `.git`. */
  async takeFrom(gitDir: string, commits: string[]): Promise<void> {
    const theirs = join(gitDir, 'lfs');
    if (!(await exists(join(theirs, 'objects')))) return;
    for (const id of await this.pointersIn(commits)) {
      // One that is over the limit stays behind, and then its commit is not pushed.
      const bytes = await readAgentFile(gitDir, join(theirs, pathOf(id)), this.limit).catch(
        () => undefined,
      );
      const isSound = bytes && createHash('sha256').update(bytes).digest('hex') === id;
      if (isSound) await writeAtomic(join(this.store, pathOf(id)), bytes);
    }
  }

  read(id: string): Promise<Buffer> {
    return readFile(join(this.store, pathOf(id)));
  }

  add(bytes: Buffer): Promise<void> {
    const id = createHash('sha256').update(bytes).digest('hex');
    return writeAtomic(join(this.store, pathOf(id)), bytes);
  }

  /** The size of each of these blobs, or of the large file that it points at. */
  async sizesOf(blobs: string[]): Promise<Map<string, number>> {
    const sizes = await this.objects.sizesOf(blobs);
    for (const [blob, bytes] of await this.objects.readSmall(blobs, MAX_POINTER_BYTES)) {
      const size = POINTER.test(String(bytes)) && /^size (\d+)$/m.exec(String(bytes))?.[1];
      if (size) sizes.set(blob, Number(size));
    }
    return sizes;
  }

  /** Whether the large files that `commit` adds are all here, and within the limit. */
  async fit(commit: string): Promise<boolean> {
    return (await this.addedBy(commit)).reduce((sum, { size }) => sum + size, 0) <= this.limit;
  }

  /** Sends the large files that `commit` adds. */
  async upload(commit: string): Promise<void> {
    const files = await this.addedBy(commit);
    if (files.length > 0)
      await this.transfer(['push', '--object-id', 'origin', ...files.map(({ id }) => id)]);
  }

  /** The secrets that are in them. What is too large is never sent. */
  async secretsIn(commit: string): Promise<Secret[]> {
    const found: Secret[] = [];
    for (const { id, size } of await this.addedBy(commit)) {
      if (size > this.limit) continue;
      found.push(...secretsIn(this.ctx.env, await this.read(id)));
    }
    return found;
  }

  private get limit(): number {
    return this.project.max_change_mb * 1_000_000;
  }

  private async configure(): Promise<void> {
    const config = await readFile(join(this.git.dir, 'config'), 'utf8');
    if (config.includes('"lfs"') && !this.isInstalled)
      await this.git.run(['config', '--remove-section', 'filter.lfs']);
    if (!this.isInstalled) return;
    const settings = {
      // An agent cannot download. In a commit whose files are not here, it gets their pointers.
      'lfs.skipDownloadErrors': 'true',
      'filter.lfs.process': 'git-lfs filter-process',
      'filter.lfs.clean': 'git-lfs clean -- %f',
      'filter.lfs.required': 'true',
    };
    for (const [key, value] of Object.entries(settings)) {
      const line = `\t${key.replace(/.*\./, '')} = ${value}\n`;
      if (!config.includes(line)) await this.git.run(['config', key, value]);
    }
  }

  /** A file that is not here counts as endless. */
  async addedBy(commit: string): Promise<{ id: string; size: number }[]> {
    if (!this.isInstalled || !(await usesGitLfs(this.git, commit))) return [];
    const files = [];
    for (const id of await this.pointersIn([commit])) {
      const found = await unlessMissing(stat(join(this.store, pathOf(id))));
      files.push({ id, size: found?.size ?? Infinity });
    }
    return files;
  }

  /** The ids of the large files that the server's branches do not have. */
  private async pointersIn(commits: string[]): Promise<string[]> {
    const flags = ['--objects', '--no-object-names', ...commits, ...UNPUSHED];
    const ids = (await this.git.run(['rev-list', ...flags])).split('\n').filter(Boolean);
    const small = await this.objects.readSmall(ids, MAX_POINTER_BYTES);
    return [...small.values()].flatMap((bytes) => POINTER.exec(String(bytes))?.[1] ?? []);
  }

  private async transfer(args: string[]): Promise<void> {
    const result = await this.git.attempt(['lfs', ...args]);
    if (result.ok) return;
    throw new HostError(
      `Cannot ${args[0] ?? ''} the Git LFS files of project '${this.project.name}': ${this.git.explain(result)} Check its LFS quota, and the token in ${PROJECT_TOKEN_VARIABLE}.`,
      result,
    );
  }
}

function pathOf(id: string): string {
  return join('objects', id.slice(0, 2), id.slice(2, 4), id);
}
