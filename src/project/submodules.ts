import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { isPlainPath } from '../support/agent-files.js';
import { UserError } from '../support/errors.js';
import { exists, unlessMissing } from '../support/files.js';
import { shortHash } from '../support/hash.js';
import { listed } from '../support/text.js';
import { isLocalPath } from '../team/team.js';
import { agentGit } from './agent-git.js';
import { ANYWHERE } from './dependency-folders.js';
import { ProjectRepo } from './project-repo.js';
import { type Ignored, type TreePlace, WorkTree, writeGitDir } from './work-tree.js';

const BRANCH = 'submodule';
const MAX_DEPTH = 5;

/** The commit that is checked out, and the one whose `.gitmodules` says where submodules are. */
interface Commits {
  commit: string;
  trusted: string | undefined;
}

/** Anyone can put a commit on a server, by a pull request. So only the one that its trusted parent names is trusted. */
interface Submodule extends Commits {
  path: string;
  /** The member's bare clone of it. */
  repo: ProjectRepo;
  place: TreePlace;
  tree: WorkTree;
}

/** What an agent changed in a submodule. Without a patch, that is over the size limit. */
interface SubmoduleEdit {
  path: string;
  patch: Buffer | undefined;
}

/** The submodules of a checkout. The member fetches them, as an agent has neither token nor remote. */
export class Submodules {
  constructor(
    private readonly repo: ProjectRepo,
    private readonly place: TreePlace,
    private readonly depth = 0,
  ) {}

  /** Gives each exactly its commit's files, and those ignored paths that `kept` has patterns for. */
  async layOut(commits: Commits, kept: string[]): Promise<string[]> {
    if (!(await exists(join(this.place.dir, '.gitmodules')))) return [];
    const paths: string[] = [];
    for (const each of await this.list(commits)) {
      const { path, commit, trusted, repo, tree } = each;
      const tip = { branch: BRANCH, commit };
      await repo.fetch(tip).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        throw new UserError(`Cannot check out the submodule ${listed([path])}. ${error.message}`, {
          cause: error,
        });
      });
      if (trusted === commit || (trusted !== undefined && (await canFetch(repo, trusted))))
        await repo.largeFiles.download({ ...tip, commit: trusted }, [commit]);
      const own = kept.flatMap((pattern) =>
        pattern.startsWith(`/${path}/`) ? pattern.slice(path.length + 1) : [],
      );
      await tree.layOut(tip, { kept: [...ANYWHERE.filter((name) => kept.includes(name)), ...own] });
      const inner = await this.within(each).layOut(each, own);
      paths.push(path, ...inner.map((below) => `${path}/${below}`));
    }
    return paths;
  }

  /** Finds what an agent changed in them, and leaves each at a commit that its server has. */
  async takeBack(commits: Commits, above?: Ignored): Promise<SubmoduleEdit[]> {
    const edits: SubmoduleEdit[] = [];
    for (const each of await this.list(commits)) {
      const { path, commit, repo, tree } = each;
      if (!(await isPlainPath(this.place.root, tree.dir))) continue;
      if (!(await unlessMissing(readdir(tree.dir)))?.length) continue;
      const ignored = this.ignoredIn(path, above);
      const inner = await this.within(each).takeBack(each, ignored);
      edits.push(...inner.map((edit) => ({ ...edit, path: `${path}/${edit.path}` })));

      await repo.fetch({ branch: BRANCH, commit });
      const head = await this.commitAt(tree.dir, 'HEAD');
      const isMoved = head !== commit && (await canFetch(repo, head));
      const limit = repo.project.max_change_mb * 1_000_000;
      let patch = await tree.patchFrom(commit, limit, ignored);
      if (isMoved && patch?.length !== 0) patch = await tree.patchFrom(head, limit, ignored);
      if (patch?.length !== 0) edits.push({ path, patch });
      // A merge moves a submodule in the index only. That must not be taken for a move back.
      const staged = await this.commitAt(this.place.dir, `:0:${path}`);
      const at = isMoved ? head : (await canFetch(repo, staged)) ? staged : commit;
      await writeGitDir(tree.dir, { branch: BRANCH, commit: at, repo: repo.git });
    }
    return edits;
  }

  /** Those of `paths` at which `commit` names a commit that no clone could fetch. */
  async dangling(commits: Commits, paths: string[]): Promise<string[]> {
    const sound: string[] = [];
    for (const { path, repo, commit } of await this.list(commits)) {
      if (paths.includes(path) && (await canFetch(repo, commit))) sound.push(path);
    }
    return paths.filter((path) => !sound.includes(path));
  }

  async pathsIn(commits: Commits): Promise<string[]> {
    return (await this.list(commits)).map(({ path }) => path);
  }

  /** What the repos around a submodule ignore in it, such as the `__pycache__` that their tests leave there. */
  private ignoredIn(submodule: string, above: Ignored | undefined): Ignored {
    const tree = new WorkTree(this.repo.ctx, this.repo.git, this.place);
    return async (paths) => {
      if (paths.length === 0) return [];
      const asked = [submodule, ...paths.map((path) => `${submodule}/${path}`)];
      const answers = [await tree.ignoredOf(asked), (await above?.(asked)) ?? []];
      // Rules that cover the whole submodule cannot tell work from litter.
      return answers
        .flatMap((ignored) => (ignored.includes(submodule) ? [] : ignored))
        .map((path) => path.slice(submodule.length + 1));
    };
  }

  private async commitAt(dir: string, name: string): Promise<string> {
    const { ctx, git } = this.repo;
    const reach = { root: this.place.root, write: [], read: [this.place.root, git.dir] };
    return (await agentGit(ctx, dir, reach).attempt(['rev-parse', '--quiet', '--verify', name]))
      .stdout;
  }

  private within({ repo, place }: Submodule): Submodules {
    return new Submodules(repo, { ...place, state: `${place.state}.submodules` }, this.depth + 1);
  }

  private async list({ commit, trusted }: Commits): Promise<Submodule[]> {
    if (this.depth === MAX_DEPTH || trusted === undefined) return [];
    const { git, ctx, setup, project } = this.repo;
    const flags = ['-z', '--blob', `${trusted}:.gitmodules`, '--get-regexp', '^submodule\\.'];
    const { stdout } = await git.attempt(['config', ...flags]);
    const settings = new Map(
      [...stdout.matchAll(/([^\n]+)\n([^\0]*)\0/g)].map(([, key = '', value = '']) => [key, value]),
    );
    const found: Submodule[] = [];
    for (const [key, path] of settings) {
      if (!key.endsWith('.path')) continue;
      const [written, update] = ['url', 'update'].map((name) =>
        settings.get(key.replace(/path$/, name)),
      );
      const id = await this.pinnedAt(commit, path);
      if (!written || update === 'none' || !id) continue;
      const commits = {
        commit: id,
        trusted: commit === trusted ? id : await this.pinnedAt(trusted, path),
      };
      const url = this.addressOf(written);
      const clone = join(git.dir, 'submodules', `${shortHash(url)}.git`);
      const repo = new ProjectRepo(setup, { ...project, url }, clone);
      const { root, dir, state } = this.place;
      const place = { root, dir: join(dir, path), state: join(state, shortHash(path)) };
      found.push({ ...commits, path, repo, place, tree: new WorkTree(ctx, repo.git, place) });
    }
    return found;
  }

  private async pinnedAt(commit: string, path: string): Promise<string | undefined> {
    const { stdout } = await this.repo.git.attempt(['ls-tree', '-z', commit, '--', path]);
    return stdout.endsWith(`\t${path}\0`) ? /^160000 commit (\w+)\t/.exec(stdout)?.[1] : undefined;
  }

  private addressOf(written: string): string {
    const { url, host } = this.repo;
    if (/^\.\.?\//.test(written)) {
      const [, server = '', path = ''] = /^([a-z+]+:\/\/[^/]*|[^/]+:)?(.*)$/s.exec(url) ?? [];
      return server + posix.join(path, written);
    }
    const isOnDisk = (address: string): boolean =>
      isLocalPath(address) || address.startsWith('file:');
    if (isOnDisk(written) && !isOnDisk(url)) {
      throw new UserError(
        `.gitmodules names the folder ${listed([written])}, which a project on a server may not. Give that submodule a URL.`,
      );
    }
    return host.addressOf(written);
  }
}

function canFetch(repo: ProjectRepo, commit: string): Promise<boolean> {
  return repo.tryFetch({ branch: BRANCH, commit });
}
