import { readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../support/errors.js';
import { FETCH } from '../../support/git/git.js';
import { isPrivateHome } from '../shift/publish-runs.js';
import { rescueBranch } from './branches.js';
import type { ProjectRepo } from './project-repo.js';

const KEPT_REFS = 'refs/botminter/kept/';
const FILE = 'work.bundle';
// GitHub warns of a larger file, and refuses one of twice the size.
const MAX_BUNDLE_MB = 50;

/**
 * Work that its project would not take, kept at the team's home as a git bundle, because the runner
 * that has it may be thrown away. Whoever takes the issue next gets it as a rescue branch.
 */
export class KeptWork {
  private readonly saved = new Set<string>();

  constructor(private readonly repo: ProjectRepo) {}

  /** A laptop's disk lasts, and its team repo need not hold the project's code. */
  get isNeeded(): boolean {
    const { ctx, setup } = this.repo;
    return ctx.env.GITHUB_ACTIONS === 'true' && setup.clone.home.isRemote;
  }

  /** Sends the local rescue branch of `work` home. Returns its ref there; warns if there is none. */
  async save(issue: number, work: string): Promise<string | undefined> {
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

  /** Makes local rescue branches of an issue's bundles. The branches that they build on must be here. */
  async restore(issue: number): Promise<void> {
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
