import { cp, lstat, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Reach } from '../run/sandbox/bubblewrap.js';
import { isPlainPath, removeAll, removeLinks, writeAgentFile } from '../support/agent-files.js';
import { UserError } from '../support/errors.js';
import { exists, isFolder, unlessMissing } from '../support/files.js';
import type { Git } from '../support/git/git.js';
import { type GitStatus, gitStatus } from '../support/git/status.js';
import { agentGit, statusIfSound } from './agent-git.js';
import { type BranchBase, refsOf, type Tip } from './branches.js';
import { dependencyPatterns, isBuildCache } from './dependency-folders.js';
import { findWork, type Found } from './find-work.js';
import type { ProjectRepo } from './project-repo.js';
import { Submodules } from './submodules.js';
import { tieToRepo, type TreePlace, WorkTree, writeGitDir } from './work-tree.js';

/** Where in `.git` a setup installs hooks, filters and the like. */
const GIT_SETTINGS = ['config', 'hooks'];

/** The clone in the workspace, a person's, has no `state`. */
type CheckoutPlace = Omit<TreePlace, 'state'> & Partial<TreePlace>;

/** The clone of a project under code/, in which an agent works. It has no remote to push to. */
export class Checkout {
  readonly dir: string;
  readonly submodules: Submodules;
  /** What its setup and its checks see if they are confined: nothing that a hat left beside it. */
  readonly reach: Reach;
  private readonly git: Git;
  private readonly gitDir: string;
  /** The tags that it was given. The project may have moved or deleted them since. */
  private readonly tagsFile: string;
  /** Its time is when the checkout was last set up, and it lists what that made. */
  private readonly readyFile: string;
  /** A copy of the `GIT_SETTINGS` as its setup left them. */
  private readonly settingsDir: string;
  private submodulePaths: string[] = [];

  constructor(
    private readonly repo: ProjectRepo,
    readonly place: CheckoutPlace,
  ) {
    const { root, dir, state = join(repo.git.dir, 'checkout') } = place;
    this.dir = dir;
    this.reach = { root, write: [dir], read: [repo.git.dir] };
    this.git = this.gitIn(dir);
    this.submodules = new Submodules(repo, { root, dir, state: `${state}.submodules` });
    this.gitDir = join(dir, '.git');
    this.tagsFile = `${state}.tags`;
    this.readyFile = `${state}.ready`;
    this.settingsDir = `${state}.settings`;
  }

  /**
   * Puts it at `start`, with `base` as origin/base. In a job's folder it is a new clone, in which
   * only installed dependencies stay; or, where a setup installs those, the ignored paths in `made`
   * and build caches, unless it is confined. In the workspace, a person's work stays.
   */
  async layOut(from: BranchBase, made?: string[]): Promise<void> {
    const { place, repo } = this;
    const { state } = place;
    const { start, base, main = base } = from;
    await repo.largeFiles.download(main, [start.commit, base.commit]);
    const kept = dependencyPatterns(repo.git, start.commit).then((installed) =>
      made
        ? [...installed.filter((path) => isBuildCache(path) && !repo.ctx.sandbox), ...made]
        : installed,
    );
    const tree =
      state === undefined ? undefined : new WorkTree(repo.ctx, repo.git, { ...place, state });
    const [tags] = await Promise.all([
      tree && repo.tags.at(main),
      kept,
      tree?.layOut(start, { kept, refs: refsOf(from) }) ?? this.switchTo(from),
    ]);
    const originHead = `ref: refs/remotes/origin/${main.branch}\n`;
    await writeAgentFile(place.root, join(this.gitDir, 'refs/remotes/origin/HEAD'), originHead);
    if (tags !== undefined) await writeFile(this.tagsFile, tags);
    if (tags) await writeFile(join(this.gitDir, 'packed-refs'), tags);
    const commits = { commit: start.commit, trusted: main.commit };
    this.submodulePaths = await this.submodules.layOut(commits, await kept);
  }

  /** Keeps the hooks and the git config that a setup has just left. False if that cannot be done. */
  async saveSettings(): Promise<boolean> {
    return (
      (await isPlainPath(this.place.root, this.gitDir)) &&
      copySettings(this.gitDir, this.settingsDir)
    );
  }

  /** Gives them to a checkout that has just been laid out. False if they are lost. */
  async restoreSettings(): Promise<boolean> {
    return (await isFolder(this.settingsDir)) && copySettings(this.settingsDir, this.gitDir);
  }

  /** Whatever changes from now on is not the setup's doing. */
  markReady(made: string[]): Promise<void> {
    return writeFile(this.readyFile, `${made.join('\0')}\0`);
  }

  async madeBySetup(): Promise<string[]> {
    return (await unlessMissing(readFile(this.readyFile, 'utf8')))?.split('\0') ?? [];
  }

  /** When that was, by the file system's clock. In a person's own clone, nothing is known of it. */
  async readyAt(): Promise<number | undefined> {
    if (this.place.state === undefined) return undefined;
    return (await unlessMissing(stat(this.readyFile)))?.ctimeMs ?? 0;
  }

  /** Those of these files that are newer than the setup. */
  async writtenByHat(paths: string[]): Promise<string[]> {
    const since = (await this.readyAt()) ?? 0;
    const found = await Promise.all(
      paths.map((path) => unlessMissing(lstat(join(this.dir, path)))),
    );
    return paths.filter((_, at) => (found[at]?.ctimeMs ?? 0) > since);
  }

  /** Commits what a hat left lying about, and copies all of its work into the member's own clone. */
  async gather(from: BranchBase, message: string): Promise<Found> {
    if (!(await this.isThere())) return { finds: [] };
    const { repo, place } = this;
    const tags = await unlessMissing(readFile(this.tagsFile, 'utf8'));
    const found = await findWork(this.git, {
      ...from,
      message,
      status: await this.repairClone(from.start),
      givenTags: new Set(tags?.match(/^\w+/gm)),
      limitMb: repo.project.max_change_mb,
      // The workspace's clone lasts, so its other branches and stashes are older, and lose nothing.
      looksAround: place.state !== undefined,
      gitIn: async (dir) =>
        !repo.ctx.sandbox || (await isPlainPath(place.root, dir)) ? this.gitIn(dir) : undefined,
    });
    const commits = found.finds.map(({ commit }) => commit);
    if (commits.length === 0) return found;
    // Only a pack of the new objects leaves the agent's clone.
    const known = [from.start.commit, ...Object.values(refsOf(from))];
    const input = [...commits, ...known.map((commit) => `^${commit}`), ''].join('\n');
    const pack = await this.git.bytes(['pack-objects', '--quiet', '--revs', '--stdout'], { input });
    await repo.takePack(pack, from.start.branch, commits);
    await repo.largeFiles.takeFrom(this.gitDir, commits);
    return found;
  }

  /** Returns a function that gives their diff if the tracked files have changed from now on. */
  async watchFiles(): Promise<() => Promise<string | undefined>> {
    const commit = await this.git.run(['rev-parse', 'HEAD']);
    const flags = [
      '--no-ext-diff',
      '--no-textconv',
      '--full-index',
      '--ignore-submodules=untracked',
    ];
    const diff = async (): Promise<string> => {
      const { ok, stdout, stderr } = await this.git.attempt(['diff', ...flags, commit, '--']);
      return ok ? stdout : stderr;
    };
    const before = await diff();
    return async () => {
      const now = await diff();
      return now === before ? undefined : now;
    };
  }

  /** The files and folders that are not in git, ignored ones included. A folder ends in `/`. */
  async untracked(): Promise<string[]> {
    const paths: string[] = [];
    for (const prefix of ['', ...this.submodulePaths.map((path) => `${path}/`)]) {
      const git = this.gitIn(join(this.dir, prefix));
      const listing = await git.run(['ls-files', '-z', '--others', '--directory']);
      paths.push(...listing.split('\0').flatMap((path) => (path ? prefix + path : [])));
    }
    return paths;
  }

  /** Those that git ignores. None, if an agent has broken the clone. */
  async ignored(): Promise<string[]> {
    if (!(await this.isThere())) return [];
    const flags = ['-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    return (await this.git.attempt(['ls-files', ...flags])).stdout.split('\0').filter(Boolean);
  }

  /** A link that an agent has put in its place leads to none of its work. */
  private async isThere(): Promise<boolean> {
    return (await isPlainPath(this.place.root, this.dir)) && isFolder(this.dir);
  }

  /** An agent may have made worktrees anywhere in its job's folder. */
  private gitIn(dir: string): Git {
    const { root, state } = this.place;
    return agentGit(
      this.repo.ctx,
      dir,
      state === undefined ? this.reach : { ...this.reach, write: [root] },
    );
  }

  private async switchTo(from: BranchBase): Promise<void> {
    const { start } = from;
    const refs = refsOf(from);
    await this.claimFolder();
    if ((await this.repairClone(start)).dirty.length > 0) {
      await this.git.attempt(['stash', 'push', '--quiet', '--include-untracked']);
      await this.git.run(['clean', '-ffdq']);
    }
    await this.git.run(['checkout', '--quiet', '--force', '-B', start.branch, start.commit]);
    const { branch, commit } = from.main ?? from.base;
    const own = `refs/heads/${branch}`;
    // A person's commits on the default branch stay there.
    const ahead = await this.git.attempt(['rev-list', '-1', own, '--not', '--remotes', commit]);
    const updates = Object.entries(refs)
      .filter(([ref]) => ref !== own || ahead.stdout === '')
      .map(([ref, id]) => `update ${ref} ${id}\n`);
    await this.git.run(['update-ref', '--stdin'], { input: updates.join('') });
  }

  /**
   * Undoes what an agent did to the clone's config. A clone that is missing or broken is made anew
   * at `tip`, around the files that are there.
   */
  private async repairClone(tip: Tip): Promise<GitStatus> {
    const isOwn = this.place.state !== undefined;
    if ((await isFolder(this.gitDir)) && (await exists(join(this.gitDir, 'HEAD')))) {
      if (isOwn) await removeLinks(this.gitDir);
      await tieToRepo(this.dir, this.repo.git);
      // Only the project's own rules may keep a file out.
      if (isOwn) await rm(join(this.gitDir, 'info'), { recursive: true, force: true });
      const status = (await statusIfSound(this.git)) ?? (await this.withNewIndex());
      if (status) return status;
    }
    await mkdir(this.dir, { recursive: true });
    await writeGitDir(this.dir, { ...tip, repo: this.repo.git });
    const isEmpty = (await readdir(this.dir)).length === 1;
    await this.git.run(['reset', '--quiet', isEmpty ? '--hard' : '--mixed', tip.commit]);
    return gitStatus(this.git);
  }

  /** A broken index must not cost the commits beside it. */
  private async withNewIndex(): Promise<GitStatus | undefined> {
    await rm(join(this.gitDir, 'index'), { recursive: true, force: true });
    const { ok } = await this.git.attempt(['read-tree', 'HEAD']);
    return ok ? statusIfSound(this.git) : undefined;
  }

  private async claimFolder(): Promise<void> {
    const mark = join(this.repo.git.dir, 'checkout.config');
    if (await exists(mark)) return;
    if ((await unlessMissing(readdir(this.dir)))?.length) {
      throw new UserError(`${this.dir} is not a clone that botminter made. Move it away.`);
    }
    await writeFile(mark, '');
  }
}

/** A hook may be a link, which is copied and not followed. */
async function copySettings(from: string, to: string): Promise<boolean> {
  try {
    for (const name of GIT_SETTINGS) {
      await removeAll(join(to, name));
      await cp(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true });
    }
    return true;
  } catch {
    return false;
  }
}
