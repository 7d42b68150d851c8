import { copyFile, lstat, mkdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { Context } from '../../support/context.js';
import { ensureFolder, isFolder, unlessMissing } from '../../support/files.js';
import { type Git, GitError } from '../../support/git/git.js';
import { agentGit } from './agent-git.js';
import type { Tip } from './branches.js';

/**
 * A folder of files from one of the member's bare repos. The member works on it through that repo
 * and an index of its own, so nothing that an agent writes into the folder's `.git` has a say.
 */
export class WorkTree {
  readonly dir: string;
  private readonly git: Git;

  constructor(
    ctx: Context,
    private readonly repo: Git,
    private readonly place: { dir: string; index: string },
  ) {
    this.dir = place.dir;
    this.git = agentGit(ctx, place.dir);
  }

  /**
   * Leaves exactly the files of a commit, and those ignored folders that `kept` names, with a new
   * `.git` for the agent. Only what differs is written.
   */
  async layOut(
    tip: Tip,
    { kept = [], refs }: { kept?: string[]; refs?: Refs } = {},
  ): Promise<void> {
    const { dir, index } = this.place;
    await mkdir(dirname(index), { recursive: true });
    await this.reset(tip.commit, kept).catch(async (error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      // The index is damaged, or an agent has left what git cannot replace.
      for (const path of [dir, index]) await rm(path, { recursive: true, force: true });
      await this.reset(tip.commit, kept);
    });
    await writeGitDir(dir, { ...tip, repo: this.repo, refs });
    const copy = join(dir, '.git', 'index');
    await copyFile(index, copy);
    // git looks into each file that is as young as the index, since its time proves nothing.
    const { atime, mtime } = await stat(index);
    await utimes(copy, atime, mtime);
  }

  /** The paths that differ from what was laid out, whatever the agent has committed or ignored. */
  async changes(): Promise<string[]> {
    if (!(await isFolder(this.dir))) return [];
    const listing = await this.run(['ls-files', '-z', '--modified', '--others']);
    return listing.split('\0').filter(Boolean);
  }

  /** A patch from `commit` to the files that are there and not ignored. Undefined if it would be over `limit` bytes. */
  async patchFrom(commit: string, limit: number): Promise<Buffer | undefined> {
    await this.run(['read-tree', '--reset', commit]);
    const listing = await this.run([
      'ls-files',
      '-z',
      '--modified',
      '--others',
      '--exclude-standard',
    ]);
    let size = 0;
    for (const path of listing.split('\0').filter(Boolean)) {
      size += (await unlessMissing(lstat(join(this.dir, path))))?.size ?? 0;
    }
    if (size > limit) return undefined;
    if (listing === '') return Buffer.alloc(0);
    // A nested repo with no commit is an error, which must not cost the rest.
    await this.git.attempt(['add', '--all', '--ignore-errors'], { env: this.env });
    const flags = ['--cached', '--patch', '--binary', '--ignore-submodules'];
    return this.git.bytes(['diff-index', ...flags, commit], { env: this.env });
  }

  private async reset(commit: string, kept: string[]): Promise<void> {
    await ensureFolder(this.dir);
    await rm(join(this.dir, '.git'), { recursive: true, force: true });
    await this.run(['read-tree', '--reset', '-u', commit]);
    // A folder with a kept name is a dependency only if the project ignores it.
    if (kept.length > 0) await this.run(['clean', '-ffdq']);
    await this.run(['clean', '-ffdqx', ...kept.map((pattern) => `--exclude=${pattern}`)]);
  }

  private run(args: string[]): Promise<string> {
    return this.git.run(args, { env: this.env });
  }

  private get env(): Record<string, string> {
    const { dir, index } = this.place;
    return { GIT_DIR: this.repo.dir, GIT_WORK_TREE: dir, GIT_INDEX_FILE: index };
  }
}

/** Commits by the full names of their refs. */
type Refs = Record<string, string>;

/** Gives a folder a `.git` with no remote and no history of its own, and starts no process for that. */
export async function writeGitDir(
  dir: string,
  { branch, commit, repo, refs }: { branch: string; commit?: string; repo?: Git; refs?: Refs },
): Promise<void> {
  const gitDir = join(dir, '.git');
  await rm(gitDir, { recursive: true, force: true });
  const head = `refs/heads/${branch}`;
  const files = { HEAD: `ref: ${head}`, ...refs, ...(commit && { [head]: commit }) };
  for (const folder of ['objects', 'refs/heads', 'info', 'hooks']) {
    await mkdir(join(gitDir, folder), { recursive: true });
  }
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(gitDir, path)), { recursive: true });
    await writeFile(join(gitDir, path), `${text}\n`);
  }
  if (repo) await tieToRepo(dir, repo);
}

const identities = new WeakMap<Git, string>();

/** Writes a folder's git config anew, and has it borrow the objects of a bare repo. */
export async function tieToRepo(dir: string, repo: Git): Promise<void> {
  const gitDir = join(dir, '.git');
  // A runner has no identity, and the agent must be able to commit.
  const user = identities.get(repo) ?? (await identityIn(repo));
  identities.set(repo, user);
  // The repo's own config holds what git found out about this file system.
  const config = (await readFile(join(repo.dir, 'config'), 'utf8')).replace(
    /bare = true/,
    'bare = false',
  );
  const objects = join(gitDir, 'objects');
  const lender = relative(objects, join(repo.dir, 'objects'));
  for (const [path, text] of [
    [join(gitDir, 'config'), config + user],
    [join(objects, 'info', 'alternates'), `${lender}\n`],
  ] as const) {
    await mkdir(dirname(path), { recursive: true });
    await rm(path, { recursive: true, force: true });
    await writeFile(path, text);
  }
}

/** The config sections that say who commits, and who is the author. */
async function identityIn(repo: Git): Promise<string> {
  const section = async (title: string, variable: string): Promise<string> => {
    const [, name = '', email = ''] = /^(.*) <(.*)>/.exec(await repo.run(['var', variable])) ?? [];
    return `[${title}]\n\tname = ${JSON.stringify(name)}\n\temail = ${JSON.stringify(email)}\n`;
  };
  return (
    (await section('user', 'GIT_COMMITTER_IDENT')) + (await section('author', 'GIT_AUTHOR_IDENT'))
  );
}
