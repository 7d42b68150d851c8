import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../support/errors.js';
import { exists, isFolder, unlessMissing } from '../../support/files.js';
import { FETCH, type Git } from '../../support/git/git.js';
import { bareGit } from '../../support/git/repos.js';
import { type GitStatus, gitStatus } from '../../support/git/status.js';
import { agentGit, statusIfSound } from './agent-git.js';
import { dependencyPatterns, isBuildCache } from './dependency-folders.js';
import { type Find, findWork } from './find-work.js';
import { type BranchBase, refsOf, type Tip } from './branches.js';
import type { ProjectRepo } from './project-repo.js';
import { Submodules } from './submodules.js';
import { tieToRepo, WorkTree, writeGitDir } from './work-tree.js';

/** The clone of a project under code/, in which an agent works. It has no remote to push to. */
export class Checkout {
  readonly submodules: Submodules;
  private readonly git: Git;
  private readonly gitDir: string;
  private submodulePaths: string[] = [];

  /** `index` is the member's own index of it. The clone in the workspace, a person's, has none. */
  constructor(
    private readonly repo: ProjectRepo,
    readonly dir: string,
    private readonly index?: string,
  ) {
    this.git = agentGit(repo.ctx, dir);
    this.submodules = new Submodules(repo, dir);
    this.gitDir = join(dir, '.git');
  }

  /**
   * Puts it at `start`, with `base` as origin/base. In a job's folder it is a new clone, in which
   * only installed dependencies stay; or, where a setup installs those, build caches and the ignored
   * paths in `made`. In the workspace, a person's work stays.
   */
  async layOut(from: BranchBase, made?: string[]): Promise<void> {
    const { index, dir, repo } = this;
    const { start, base, main = base } = from;
    const [installed] = await Promise.all([
      dependencyPatterns(repo.git, start.commit),
      repo.largeFiles.download(main, [start.commit, base.commit]),
    ]);
    const kept = made ? [...installed.filter(isBuildCache), ...made] : installed;
    if (index === undefined) await this.switchTo(from);
    else
      await new WorkTree(repo.ctx, repo.git, { dir, index }).layOut(start, {
        kept,
        refs: refsOf(from),
      });
    const commits = { commit: start.commit, trusted: main.commit };
    this.submodulePaths = await this.submodules.layOut(commits, kept);
  }

  /** Commits what a hat left lying about, and copies all of its work into the member's own clone. */
  async gather(from: BranchBase, message: string): Promise<{ finds: Find[]; refusal?: string }> {
    if (!(await isFolder(this.dir))) return { finds: [] };
    const found = await findWork(this.repo.ctx, this.git, {
      ...from,
      message,
      status: await this.takeBack(from.start),
      limitMb: this.repo.project.max_change_mb,
      // The workspace's clone lasts, so its other branches and stashes are older, and lose nothing.
      looksAround: this.index !== undefined,
    });
    const refspecs = found.finds.map(
      ({ commit }, number) => `+${commit}:refs/found/${from.start.branch}/${number}`,
    );
    // Fetching is safe from a repo whose config is not trusted, and this fetch carries no token.
    const git = bareGit(this.repo.ctx, this.repo.git.dir, { token: '' });
    if (refspecs.length > 0) await git.run([...FETCH, '--', this.gitDir, ...refspecs]);
    return found;
  }

  /** The files and folders that are not in git, ignored ones included. A folder ends in `/`. */
  async untracked(): Promise<string[]> {
    const paths: string[] = [];
    for (const prefix of ['', ...this.submodulePaths.map((path) => `${path}/`)]) {
      const git = agentGit(this.repo.ctx, join(this.dir, prefix));
      const listing = await git.run(['ls-files', '-z', '--others', '--directory']);
      paths.push(...listing.split('\0').flatMap((path) => (path ? prefix + path : [])));
    }
    return paths;
  }

  /** Those that git ignores. None, if an agent has broken the clone. */
  async ignored(): Promise<string[]> {
    if (!(await isFolder(this.gitDir))) return [];
    const flags = ['-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    return (await this.git.attempt(['ls-files', ...flags])).stdout.split('\0').filter(Boolean);
  }

  private async switchTo(from: BranchBase): Promise<void> {
    const { start } = from;
    const refs = refsOf(from);
    await this.claimFolder();
    if ((await this.takeBack(start)).dirty.length > 0) {
      await this.git.attempt(['stash', 'push', '--quiet', '--include-untracked']);
      await this.git.run(['clean', '-ffdq']);
    }
    await this.git.run(['checkout', '--quiet', '--force', '-B', start.branch, start.commit]);
    const updates = Object.entries(refs).map(([ref, commit]) => `update ${ref} ${commit}\n`);
    await this.git.run(['update-ref', '--stdin'], { input: updates.join('') });
  }

  /**
   * Undoes what an agent did to the clone's config. A clone that is missing or broken is made anew
   * at `tip`, around the files that are there.
   */
  private async takeBack(tip: Tip): Promise<GitStatus> {
    if ((await isFolder(this.gitDir)) && (await exists(join(this.gitDir, 'HEAD')))) {
      await tieToRepo(this.dir, this.repo.git);
      // Only the project's own rules may keep a file out.
      if (this.index !== undefined)
        await rm(join(this.gitDir, 'info'), { recursive: true, force: true });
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
