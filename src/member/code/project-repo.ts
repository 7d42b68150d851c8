import pLimit from 'p-limit';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { GitObjects } from '../../support/git/objects.js';
import { type GitResult } from '../../support/git/spawn.js';
import { bareGit, ensureBare } from '../../support/git/repos.js';
import { isAncestor } from '../../support/git/status.js';
import { FETCH, type Git } from '../../support/git/git.js';
import { githubToken, PROJECT_TOKEN_VARIABLE, redactor } from '../../support/secrets.js';
import { isLocalPath, projectAddress } from '../../team/team.js';
import { secretIn } from './leaks.js';
import type { MemberSetup } from '../setup.js';
import { privatePath } from '../workspace/workspace.js';

const BRANCH_PREFIX = 'botminter/';
const USUAL_DEFAULTS = ['main', 'master'];

export function issueBranch(issue: number): string {
  return `${BRANCH_PREFIX}issue-${issue}`;
}

/** Where work goes that may not join its issue's branch. */
export function rescueBranch(issue: number, commit: string): string {
  return `${BRANCH_PREFIX}rescued/issue-${issue}-${commit.slice(0, 8)}`;
}

export interface Project {
  name: string;
  url: string;
  branch?: string | undefined;
  setup: string[];
  checks: string[];
  max_change_mb: number;
  check_timeout_seconds?: number | undefined;
}

export interface Tip {
  branch: string;
  commit: string;
}

/** Where a hat starts: its issue's branch, and the branch that this will be merged into. */
export interface BranchBase {
  start: Tip;
  base: Tip;
  /** The issue's rescue branches. */
  rescued?: Tip[];
  /** The blockers whose code `start` lacks, because it conflicts. */
  unmerged?: { issue: number; commit: string }[];
}

/** The commits that a hat's clone has besides its own branch, by ref. */
export function refsOf({ base, unmerged = [], rescued = [] }: BranchBase): Record<string, string> {
  const refs: Record<string, string> = {};
  for (const name of ['base', base.branch]) refs[`refs/remotes/origin/${name}`] = base.commit;
  for (const { issue, commit } of unmerged) refs[`refs/remotes/${blockerRef(issue)}`] = commit;
  for (const { branch, commit } of rescued) refs[`refs/heads/${branch}`] = commit;
  return refs;
}

/** Where a hat finds the code of a blocker that is not merged into its branch. */
export function blockerRef(issue: number): string {
  return `origin/blocker-${issue}`;
}

/** The project's branches at one moment. */
export interface Branches {
  main: Tip;
  of(issue: number): Tip | undefined;
  rescuedOf(issue: number): Tip[];
}

interface Listing {
  tips: Map<string, Tip>;
  /** The default branch, if the config or the server names one. */
  named: string | undefined;
}

/** `behind`: the branch has moved on. `refused`: the server turned this commit down. */
type PushResult = { kind: 'pushed' | 'behind' } | { kind: 'refused'; reason: string };

/**
 * The scanner's bare clone of a project. Every call that carries a credential runs here, with the
 * URL from the team's config, and never in the clone that an agent works in.
 */
export class ProjectRepo {
  readonly git: Git;
  readonly token: string | undefined;
  private readonly known = new Set<string>();
  private readonly inTurn = pLimit(1);
  private readonly ctx: Context;

  constructor(
    { ctx, clone, workspaceDir }: MemberSetup,
    readonly project: Project,
  ) {
    this.ctx = ctx;
    const url = projectAddress(clone.home, project.url);
    this.token = ctx.env[PROJECT_TOKEN_VARIABLE] || githubToken(ctx.env);
    this.git = bareGit(ctx, privatePath(workspaceDir, 'projects', `${project.name}.git`), {
      token: this.token,
      config: {
        'core.hooksPath': '/dev/null',
        // The agent's clone borrows objects from here.
        'gc.pruneExpire': 'never',
        'gc.autoDetach': 'false',
        'remote.origin.url': url,
        // A project in a folder has its branch checked out. git updates that only if it is clean.
        ...(isLocalPath(url) && {
          'remote.origin.receivepack':
            'git -c receive.denyCurrentBranch=updateInstead receive-pack',
        }),
      },
    });
  }

  async branches(): Promise<Branches> {
    await this.ensure();
    const listed = await this.list();
    const { tips, named } = listed.tips.size > 0 ? listed : await this.startHistory(listed.named);
    const main = (named ? [named] : USUAL_DEFAULTS).map((branch) => tips.get(branch)).find(Boolean);
    if (!main) {
      throw new UserError(
        `${this.name} has no branch '${named ?? 'main'}'. Set projects.${this.project.name}.branch in botminter.yml to one that it has.`,
      );
    }
    return {
      main,
      of: (issue) => tips.get(issueBranch(issue)),
      rescuedOf: (issue) =>
        [...tips.values()].filter(({ branch }) => branch.startsWith(rescueBranch(issue, ''))),
    };
  }

  /** Brings these branches' commits here. */
  fetch(...tips: Tip[]): Promise<void> {
    // Jobs that start together would else all fetch the same history.
    return this.inTurn(async () => {
      await this.ensure();
      const missing = tips.filter(({ commit }) => !this.known.has(commit));
      if (missing.length === 0) return;
      const refspecs = missing.map(({ branch, commit }) => `+${commit}:refs/seen/${branch}`);
      await this.reach([...FETCH, 'origin', ...new Set(refspecs)]);
      for (const { commit } of missing) this.known.add(commit);
    });
  }

  /** The rescue branches of an issue that could not be pushed. */
  async keptBranches(issue: number): Promise<Tip[]> {
    const format = '--format=%(objectname) %(refname:lstrip=2)';
    const listing = await this.git.run([
      'for-each-ref',
      format,
      `refs/heads/${rescueBranch(issue, '*')}`,
    ]);
    return [...listing.matchAll(/^(\w+) (.+)$/gm)].map(([, commit = '', branch = '']) => ({
      branch,
      commit,
    }));
  }

  /** Never forces. Throws if the server cannot be reached, or takes no push from us at all. */
  async push(commit: string, branch: string): Promise<PushResult> {
    const refspec = `${commit}:refs/heads/${branch}`;
    const result = await this.git.attempt(['push', '--porcelain', 'origin', refspec]);
    this.known.add(commit);
    if (result.ok) return { kind: 'pushed' };
    const [, who, why = ''] = /^!\t\S+\t\[(remote )?rejected\] (.*)$/m.exec(result.stdout) ?? [];
    if (why === '') throw this.failure('takes no push', result);
    const isRace = !who || /cannot lock ref|failed to (update|lock)|incorrect old value/.test(why);
    if (isRace) return { kind: 'behind' };
    const said = result.stderr.split('\n').filter((line) => line.startsWith('remote:'));
    const stderr = [why, ...said.map((line) => line.slice('remote:'.length))].join('\n');
    return { kind: 'refused', reason: this.git.explain({ ...result, stderr }) };
  }

  /** The secret variable, if any, that pushing `commit` would give away. */
  async leakIn(commit: string): Promise<string | undefined> {
    const flags = ['--patch', '--text', '--cc', '--unified=0', '--no-ext-diff', '--no-textconv'];
    const news = await this.git.bytes(['log', ...flags, commit, '--not', '--glob=refs/seen']);
    return secretIn(this.ctx.env, news);
  }

  contains(commit: string, ancestor: string): Promise<boolean> {
    return isAncestor(this.git, ancestor, commit);
  }

  /** The tree that merging two commits gives, or the files that conflict. */
  async mergeTree(ours: string, theirs: string): Promise<{ tree: string; conflicts?: string[] }> {
    const flags = ['--write-tree', '--name-only', '--no-messages', '--allow-unrelated-histories'];
    const result = await this.git.attempt(['merge-tree', ...flags, ours, theirs]);
    const [tree = '', ...conflicts] = result.stdout.split('\n').filter(Boolean);
    if (!/^[0-9a-f]{40,}$/.test(tree)) throw this.failure('cannot be merged', result);
    return result.ok ? { tree } : { tree, conflicts };
  }

  treeOf(commit: string): Promise<string> {
    return this.git.run(['rev-parse', `${commit}^{tree}`]);
  }

  commitTree(tree: string, parents: string[], message: string): Promise<string> {
    const flags = parents.flatMap((parent) => ['-p', parent]);
    return this.git.run(['commit-tree', ...flags, tree], { input: `${message}\n` });
  }

  /** Packs what has piled up, if much has. */
  async tidy(): Promise<void> {
    await this.git.attempt(['gc', '--auto', '--quiet']);
  }

  private async ensure(): Promise<void> {
    if (await ensureBare(this.git)) this.known.clear();
  }

  private get name(): string {
    return `Project '${this.project.name}' (${redactor(this.ctx.env)(this.project.url)})`;
  }

  private async list(): Promise<Listing> {
    const listing = await this.reach(['ls-remote', '--symref', 'origin', 'HEAD', 'refs/heads/*']);
    const tips = new Map(
      [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit = '', branch = '']) => [
        branch,
        { branch, commit },
      ]),
    );
    const named = this.project.branch ?? /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
    return { tips, named };
  }

  /** A server makes the first branch that it gets the default, so that must not be an issue's. */
  private async startHistory(branch = 'main'): Promise<Listing> {
    const first = { message: 'Start the history', files: new Map() };
    const commit = await new GitObjects(this.git).write(undefined, first);
    // If this push fails, another job or member may have been first.
    await this.push(commit, branch);
    const { tips } = await this.list();
    if (tips.size > 0) return { tips, named: branch };
    throw new UserError(`${this.name} is empty and took no first commit. Push one to '${branch}'.`);
  }

  private async reach(args: string[]): Promise<string> {
    const result = await this.git.attempt(args);
    if (result.ok) return result.stdout;
    throw this.failure('cannot be reached', result);
  }

  private failure(what: string, result: GitResult): UserError {
    return new UserError(
      `${this.name} ${what}: ${this.git.explain(result)} Check its URL in botminter.yml, and the token in ${PROJECT_TOKEN_VARIABLE}.`,
    );
  }
}
