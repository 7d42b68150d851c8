import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { exists, isFolder, unlessMissing } from '../../support/files.js';
import { FETCH, type Git } from '../../support/git/git.js';
import { bareGit } from '../../support/git/repos.js';
import { type GitStatus, gitStatus } from '../../support/git/status.js';
import { agentGit, statusIfSound } from './agent-git.js';
import { blockerRef, type BranchBase, type ProjectRepo, type Tip } from './project-repo.js';
import { tieToRepo, WorkTree, writeGitDir } from './work-tree.js';

/** Where a project ignores them, these stay from job to job. */
const DEPENDENCIES = [
  ...['node_modules', '.yarn', '.pnp.*', '.venv', 'venv', '.tox', '*.egg-info'],
  ...['vendor', 'target', '.bundle', '.gradle', 'deps', 'Pods'],
];

/** The clone of a project under code/, in which an agent works. It has no remote to push to. */
export class Checkout {
  private readonly git: Git;
  private readonly gitDir: string;

  constructor(
    private readonly ctx: Context,
    private readonly repo: ProjectRepo,
    readonly dir: string,
  ) {
    this.git = agentGit(ctx, dir);
    this.gitDir = join(dir, '.git');
  }

  /** Makes it a new clone at `start`, with `base` as origin/base. `index` is the member's own. */
  async layOut(from: BranchBase, index: string): Promise<void> {
    const { start } = from;
    const refs = { ...baseRefs(from), ...(await this.repo.keptBranches(start.branch)) };
    const tree = new WorkTree(this.ctx, this.repo.git, { dir: this.dir, index });
    await tree.layOut(start, { kept: DEPENDENCIES, refs });
  }

  /** The same for the clone in the workspace, where what a person has left must stay. */
  async switchTo(from: BranchBase): Promise<void> {
    const { start } = from;
    await this.claimFolder();
    if ((await this.takeBack(start)).dirty.length > 0) {
      await this.git.attempt(['stash', 'push', '--quiet', '--include-untracked']);
      await this.git.run(['clean', '-ffdq']);
    }
    await this.git.run(['checkout', '--quiet', '--force', '-B', start.branch, start.commit]);
    const updates = Object.entries(baseRefs(from)).map(([ref, to]) => `update ${ref} ${to}\n`);
    await this.git.run(['update-ref', '--stdin'], { input: updates.join('') });
  }

  /**
   * Commits what a hat left lying about, and copies its work into the scanner's clone under `ref`.
   * Returns a commit that descends from `start`, whatever the agent did to the history.
   */
  async collect(start: Tip, message: string, ref: string): Promise<string> {
    if (!(await isFolder(this.dir))) return start.commit;
    const { head, branch, dirty } = await this.takeBack(start);
    const isOnBranch = branch === start.branch;
    const isMerging = await exists(join(this.gitDir, 'MERGE_HEAD'));
    if (dirty.length > 0 || isMerging) await this.commitAll(message);
    else if (isOnBranch && head === start.commit) return start.commit;
    const source = isOnBranch ? 'HEAD' : await this.workOffBranch(start.branch);
    const commit = await this.git.run(['rev-parse', '--verify', source]);
    await this.copyOut(commit, ref);
    if (await this.repo.contains(commit, start.commit)) return commit;
    // The agent amended or rebased what is pushed. Its files win, and the history only grows.
    return this.repo.commitTree(`${commit}^{tree}`, [start.commit, commit], message);
  }

  private async commitAll(message: string): Promise<void> {
    // Exit code 1 is for a path that git cannot take, such as a nested repo without a commit.
    const added = await this.git.attempt(['add', '--all', '--ignore-errors']);
    const committed = await this.git.attempt(['commit', '--quiet', '--file=-'], { input: message });
    const failed = [added, committed].find(({ exitCode }) => exitCode > 1);
    if (failed) {
      throw new UserError(`Cannot commit the work in ${this.dir}: ${this.git.explain(failed)}`);
    }
  }

  /** An agent may go on on a branch of its own, or leave the only to look at another. */
  private async workOffBranch(branch: string): Promise<string> {
    const ref = `refs/heads/${branch}`;
    const { exitCode } = await this.git.attempt(['merge-base', '--is-ancestor', ref, 'HEAD']);
    return exitCode === 1 ? ref : 'HEAD';
  }

  /** Fetching is safe from a repo whose config is not trusted, and this fetch carries no token. */
  private async copyOut(commit: string, ref: string): Promise<void> {
    const git = bareGit(this.ctx, this.repo.git.dir, { token: '' });
    await git.run([...FETCH, '--', this.gitDir, `+${commit}:${ref}`]);
  }

  /**
   * Undoes what an agent did to the clone's config, and ends a rebase that it left. A clone that is
   * missing or broken is made anew at `tip`, around the files that are there.
   */
  private async takeBack(tip: Tip): Promise<GitStatus> {
    if ((await isFolder(this.gitDir)) && (await exists(join(this.gitDir, 'HEAD')))) {
      await tieToRepo(this.dir, this.repo.git);
      for (const folder of ['rebase-merge', 'rebase-apply']) {
        if (await exists(join(this.gitDir, folder))) await this.git.attempt(['rebase', '--abort']);
      }
      const status = await statusIfSound(this.git);
      if (status) return status;
    }
    await mkdir(this.dir, { recursive: true });
    await writeGitDir(this.dir, { ...tip, repo: this.repo.git });
    const isEmpty = (await readdir(this.dir)).length === 1;
    await this.git.run(['reset', '--quiet', isEmpty ? '--hard' : '--mixed', tip.commit]);
    return gitStatus(this.git);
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

function baseRefs({ base: { branch, commit }, unmerged = [] }: BranchBase): Record<string, string> {
  const refs = { 'refs/remotes/origin/base': commit, [`refs/remotes/origin/${branch}`]: commit };
  for (const blocker of unmerged)
    refs[`refs/remotes/${blockerRef(blocker.issue)}`] = blocker.commit;
  return refs;
}
