import { readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { UserError } from '../support/errors.js';
import { FETCH } from '../support/git/git.js';
import { isPrivateHome } from '../team/private-home.js';
import { rescueBranch, type Tip } from './branches.js';
import type { ProjectRepo } from './project-repo.js';

const KEPT_REFS = 'refs/botminter/kept/';
const FILE = 'work.bundle';
// GitHub warns of a larger file, and refuses one of twice the size.
const MAX_BUNDLE_MB = 50;

/**
 * Saves work that cannot join its issue's branch. It becomes a rescue branch on the project's server,
 * or else in the member's own clone. A runner may be thrown away, so it also sends that branch to the
 * team's home as a git bundle, from which whoever takes the issue next restores it.
 */
export class Rescue {
  private readonly saved = new Set<string>();
  private readonly refusedForSecret = new Set<number>();

  constructor(private readonly repo: ProjectRepo) {}

  /** What keeps a hat's commits off every branch of the server. */
  async whyNotPushed(work: string): Promise<string | undefined> {
    const { repo } = this;
    const leak = await repo.leakIn(work);
    if (leak) return `The commits hold ${leak}, so they are not pushed`;
    if (await repo.largeFiles.fit(work)) return undefined;
    return `The commits add Git LFS files that are missing or over the limit of ${repo.project.max_change_mb} MB, so they are not pushed. Leave those out; a person can raise max_change_mb in botminter.yml`;
  }

  /** Says where the work is now. With the server's `refusal` of it, no push is tried. */
  async save(issue: number, work: string, refusal?: string): Promise<string> {
    if (refusal === undefined) {
      if (await this.whyNotPushed(work)) return this.keep(issue, work, { maySendHome: false });
      const branch = rescueBranch(issue, work);
      const pushed = await this.repo.push(work, branch);
      if (pushed.kind !== 'refused') return `the branch ${branch}`;
      refusal = pushed.reason;
    }
    // What a server has found a secret in goes to no other.
    const hasSecret = /\bsecrets?\b/i.test(refusal);
    if (hasSecret) this.refusedForSecret.add(issue);
    return this.keep(issue, work, { maySendHome: !hasSecret });
  }

  /** After an error on a runner: sends home the work that the project lacks. It only warns. */
  async saveAfterError(issue: number, work: string): Promise<void> {
    const { repo } = this;
    try {
      if (!this.needsBundles || this.refusedForSecret.has(issue)) return;
      if ((await repo.isOnServer(work)) || (await repo.leakIn(work))) return;
      await this.keep(issue, work, { maySendHome: true });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      repo.ctx.report.warn(`#${issue}: its work is only on this runner. ${error.message}`);
    }
  }

  /** An issue's unpushed rescue branches, its bundles included. What those build on must be here. */
  async restore(issue: number): Promise<Tip[]> {
    const { ctx, git, setup } = this.repo;
    for (const { ref, commit, work } of await this.list(issue)) {
      await setup.clone.fetch([commit]);
      const [bundle = ''] = await setup.clone.objects.readAll([`${commit}:${FILE}`]);
      const [file, branch] = [this.fileOf(work), `refs/heads/${rescueBranch(issue, work)}`];
      await writeFile(file, bundle);
      const fetched = await git.attempt([...FETCH, '--', file, `+${branch}:${branch}`]);
      await rm(file, { force: true });
      if (fetched.ok) this.saved.add(ref);
      else ctx.report.warn(`#${issue}: ${ref} cannot be restored: ${git.explain(fetched)}`);
    }
    const format = '--format=%(objectname) %(refname:lstrip=2)';
    const pattern = `refs/heads/${rescueBranch(issue, '*')}`;
    const lines = (await git.run(['for-each-ref', format, pattern])).matchAll(/^(\w+) (.+)$/gm);
    return [...lines].map(([, commit = '', branch = '']) => ({ branch, commit }));
  }

  /** Deletes those of an issue's bundles whose work is in a commit that the project has taken. */
  async dropWithin(issue: number, pushed: string): Promise<void> {
    const { repo, saved } = this;
    if (![...saved].some((ref) => ref.startsWith(this.folderOf(issue)))) return;
    for (const { ref, commit, work } of await this.list(issue)) {
      if (!saved.has(ref) || !(await repo.contains(pushed, work))) continue;
      await repo.setup.clone.refs.later({ ref, expected: commit, next: undefined });
      await repo.git.run(['update-ref', '-d', `refs/heads/${rescueBranch(issue, work)}`]);
      saved.delete(ref);
    }
  }

  /** A laptop's disk lasts, and its team repo need not hold the project's code. */
  private get needsBundles(): boolean {
    const { ctx, setup } = this.repo;
    return ctx.env.GITHUB_ACTIONS === 'true' && setup.clone.home.isRemote;
  }

  private async keep(
    issue: number,
    work: string,
    { maySendHome }: { maySendHome: boolean },
  ): Promise<string> {
    const { git, setup } = this.repo;
    const branch = rescueBranch(issue, work);
    await git.run(['update-ref', `refs/heads/${branch}`, work]);
    const ref = maySendHome && this.needsBundles && (await this.sendHome(issue, work));
    if (ref) return `the branch ${branch}, which the next hat gets from ${ref} in the team repo`;
    const place = relative(setup.workspaceDir, git.dir);
    return `the branch ${branch} in ${place} of the member's workspace`;
  }

  /** Sends the local rescue branch of `work` home. Returns its ref there; warns if there is none. */
  private async sendHome(issue: number, work: string): Promise<string | undefined> {
    const { ctx, git, setup } = this.repo;
    const { clone } = setup;
    const branch = rescueBranch(issue, work);
    const ref = `${this.folderOf(issue)}${work}`;
    if (this.saved.has(ref)) return ref;
    const file = this.fileOf(work);
    try {
      if (!(await isPrivateHome(ctx, clone)))
        throw new UserError('The team repo is public, so no code goes there.');
      await git.run(['bundle', 'create', '--quiet', file, branch, '--not', '--glob=refs/seen']);
      if ((await stat(file)).size > MAX_BUNDLE_MB * 2 ** 20)
        throw new UserError(`It is over the limit of ${MAX_BUNDLE_MB} MB.`);
      const files = new Map([[FILE, await readFile(file)]]);
      const commit = await clone.objects.write(undefined, { message: `Keep ${branch}`, files });
      // If the ref is there, it holds the same work.
      await clone.swapRef(ref, undefined, commit);
      this.saved.add(ref);
      return ref;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      ctx.report.warn(`#${issue}: ${branch} is only on this runner. ${error.message}`);
      return undefined;
    } finally {
      await rm(file, { force: true });
    }
  }

  private async list(issue: number): Promise<{ ref: string; commit: string; work: string }[]> {
    const { clone } = this.repo.setup;
    if (!clone.home.isRemote) return [];
    const folder = this.folderOf(issue);
    return [...(await clone.listRefs(`${folder}*`))]
      .map(([ref, commit]) => ({ ref, commit, work: ref.slice(folder.length) }))
      .filter(({ work }) => /^[0-9a-f]{40,64}$/.test(work));
  }

  private folderOf(issue: number): string {
    return `${KEPT_REFS}${this.repo.project.name}/${issue}/`;
  }

  private fileOf(work: string): string {
    return join(this.repo.git.dir, `${work}.bundle`);
  }
}
