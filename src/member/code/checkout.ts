import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { exists, unlessMissing, writeAtomic } from '../../support/files.js';
import { bareGit } from '../../support/git/repos.js';
import { type GitStatus, gitStatus } from '../../support/git/status.js';
import { FETCH, type Git } from '../../support/git/git.js';
import { agentGit, statusIfSound } from './agent-git.js';
import type { ProjectRepo, Tip } from './project-repo.js';

/** The clone of a project under code/, in which agents work. It has no remote to push to. */
export class Checkout {
  private readonly git: Git;
  private readonly gitDir: string;
  /** The clone's config as we made it. Empty while it is being made; absent until the folder is ours. */
  private readonly pristineConfig: string;

  constructor(
    private readonly ctx: Context,
    private readonly repo: ProjectRepo,
    readonly dir: string,
  ) {
    this.git = agentGit(ctx, dir);
    this.gitDir = join(dir, '.git');
    this.pristineConfig = join(repo.git.dir, 'checkout.config');
  }

  /** Puts the clone on `tip`, with `base` as origin/base. Ignored files, such as caches, stay. */
  async switchTo(tip: Tip, base: Tip): Promise<void> {
    if ((await this.takeBack(tip)).dirty.length > 0) {
      // A hat's work is committed by now, so this is a person's, or a check's droppings.
      await this.git.attempt(['stash', 'push', '--quiet', '--include-untracked']);
      await this.git.run(['clean', '-ffdq']);
    }
    await this.git.run(['checkout', '--quiet', '--force', '-B', tip.branch, tip.commit]);
    const refs = new Set(['base', base.branch]);
    const input = [...refs].map((name) => `update refs/remotes/origin/${name} ${base.commit}\n`);
    await this.git.run(['update-ref', '--stdin'], { input: input.join('') });
  }

  /**
   * Commits what a hat left lying about, and copies its work into the scanner's clone under `ref`.
   * Returns a commit that descends from `start`, whatever the agent did to the history.
   */
  async collect(start: Tip, message: string, ref: string): Promise<string> {
    if (!(await exists(this.dir))) return start.commit;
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

  async keep(branch: string, commit: string): Promise<void> {
    await this.git.run(['branch', '--force', branch, commit]);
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
    const config = await unlessMissing(readFile(this.pristineConfig, 'utf8'));
    if (config === undefined) await this.refuseForeignFolder();
    if (config && (await exists(join(this.gitDir, 'HEAD')))) {
      await writeAtomic(join(this.gitDir, 'config'), config, { fsync: false });
      await this.borrowObjects();
      for (const folder of ['rebase-merge', 'rebase-apply']) {
        if (await exists(join(this.gitDir, folder))) await this.git.attempt(['rebase', '--abort']);
      }
      const status = await statusIfSound(this.git);
      if (status) return status;
    }
    await this.create(tip);
    return gitStatus(this.git);
  }

  private async borrowObjects(): Promise<void> {
    const objects = join(this.gitDir, 'objects');
    const lender = relative(objects, join(this.repo.git.dir, 'objects'));
    await writeAtomic(join(objects, 'info', 'alternates'), `${lender}\n`, { fsync: false });
  }

  private async refuseForeignFolder(): Promise<void> {
    if ((await unlessMissing(readdir(this.dir)))?.length) {
      throw new UserError(`${this.dir} is not a clone that botminter made. Move it away.`);
    }
  }

  private async create(tip: Tip): Promise<void> {
    await writeAtomic(this.pristineConfig, '');
    await rm(this.gitDir, { recursive: true, force: true });
    await mkdir(this.dir, { recursive: true });
    const isEmpty = (await readdir(this.dir)).length === 0;
    await this.git.run(['init', '--quiet', `--initial-branch=${tip.branch}`]);
    await this.borrowObjects();
    await this.git.run(['reset', '--quiet', isEmpty ? '--hard' : '--mixed', tip.commit]);
    // A runner has no identity, and the agent must be able to commit.
    const ident = await this.repo.git.run(['var', 'GIT_COMMITTER_IDENT']);
    const [, name = '', email = ''] = /^(.*) <(.*)>/.exec(ident) ?? [];
    await this.git.run(['config', 'user.name', name]);
    await this.git.run(['config', 'user.email', email]);
    await writeAtomic(this.pristineConfig, await readFile(join(this.gitDir, 'config')));
  }
}
