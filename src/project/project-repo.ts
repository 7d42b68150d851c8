import pLimit from 'p-limit';
import type { Host } from '../hosts/host.js';
import { hostAt, teamLogins } from '../hosts/open-host.js';
import { systemClock } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { HostError, onUserError, UserError } from '../support/errors.js';
import { userPath } from '../support/files.js';
import { type Author, GitObjects } from '../support/git/objects.js';
import { type GitResult } from '../support/git/spawn.js';
import { bareGit, ensureBare } from '../support/git/repos.js';
import { isAncestor } from '../support/git/status.js';
import { FETCH, type Git, isCommitId, requireWholeHistory } from '../support/git/git.js';
import { maskOf } from '../support/mask.js';
import { PROJECT_TOKEN_VARIABLE } from '../support/secrets.js';
import { isLocalPath, projectAddress } from '../team/team.js';
import { authorAt, type AuthorConfig, authorOf } from './author.js';
import { branchesIn, LIST_BRANCHES, type Listing, readListing } from './branch-listing.js';
import { type Branches, type Tip, UNPUSHED } from './branches.js';
import { withoutClosingKeywords } from './closing-keywords.js';
import { LargeFiles } from './large-files.js';
import { leakIn } from './leaks.js';
import { readRefusal } from './push-refusal.js';
import { Tags } from './tags.js';
import { type MergedTree, mergeTree } from './trees.js';
import type { MemberSetup } from '../workspace/setup.js';
import { privatePath } from '../workspace/workspace.js';

const PUSH_TRIES = 3;

export type Project = MemberSetup['teamConfig']['projects'][string] & { name: string; url: string };

/** Who works on a project, and where. */
export type RepoSetup = Pick<MemberSetup, 'ctx' | 'clone' | 'workspaceDir' | 'member'> &
  Partial<Pick<MemberSetup, 'teamConfig' | 'memberConfig'>> & {
    config: AuthorConfig;
  };

/** Without `expected` the ref must be absent, and without `next` it is deleted. */
export interface RefChange {
  ref: string;
  expected?: string;
  next?: string;
}

type PushResult =
  /** `behind`: the branch has moved on. */
  | { kind: 'pushed' | 'behind' }
  /** `reason` has no full stop. `isJammed`: the server cannot move that branch at all. Otherwise it turns this commit down. */
  | { kind: 'refused'; reason: string; isJammed?: boolean };

/**
 * The member's bare clone of a project. Every call that carries a credential runs here, with the
 * URL from the team's config, and never in the clone that an agent works in.
 */
export class ProjectRepo {
  readonly git: Git;
  readonly host: Host;
  /** With the member as the author of commits. */
  readonly ctx: Context;
  readonly url: string;
  readonly largeFiles: LargeFiles;
  readonly tags: Tags;
  readonly signs: boolean;
  private accountAuthor: { author: Author | undefined } | undefined;
  private readonly fetched = new Set<string>();
  private readonly inTurn = pLimit(1);

  constructor(
    readonly setup: RepoSetup,
    readonly project: Project,
    dir = privatePath(setup.workspaceDir, 'projects', `${project.name}.git`),
  ) {
    const { clone } = setup;
    const ctx: Context = { ...setup.ctx, env: { ...setup.ctx.env, ...authorOf(setup) } };
    const url = projectAddress(clone.home, project.url);
    this.ctx = ctx;
    this.url = url;
    const token = ctx.env[PROJECT_TOKEN_VARIABLE] || undefined;
    this.host = hostAt(ctx, url, token);
    const key = setup.memberConfig?.signing_key;
    this.signs = key !== undefined;
    this.git = bareGit(ctx, dir, {
      token,
      signingKey: key && userPath(ctx, key),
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
    this.largeFiles = new LargeFiles(ctx, this.git, project);
    this.tags = new Tags(this.git, (message) => ctx.report.warn(message));
  }

  async branches(): Promise<Branches> {
    await this.ensure();
    const listed = await this.list();
    const listing = listed.tips.size > 0 ? listed : await this.startHistory(listed.named);
    return branchesIn(listing, this.name, this.project.name);
  }

  /** Brings these branches' commits here. */
  fetch(...tips: Tip[]): Promise<void> {
    // Jobs that start together would else all fetch the same history.
    return this.inTurn(async () => {
      await this.ensure();
      const missing = tips.filter(({ commit }) => !this.fetched.has(commit));
      if (missing.length === 0) return;
      const refspecs = missing.map(({ branch, commit }) => `+${commit}:refs/seen/${branch}`);
      await this.callServer([...FETCH, 'origin', ...new Set(refspecs)]);
      for (const { commit } of missing) this.fetched.add(commit);
    });
  }

  /** The same for one commit, whose id may be anybody's text. False if it cannot be had. */
  async tryFetch(tip: Tip): Promise<boolean> {
    return (
      isCommitId(tip.commit) &&
      this.fetch(tip).then(
        () => true,
        onUserError(() => false),
      )
    );
  }

  /** Takes in the objects of an agent's commits, and keeps those under refs named after `branch`. */
  async takePack(pack: Buffer, branch: string, commits: string[]): Promise<void> {
    await this.git.run(['index-pack', '--stdin'], { input: pack });
    await this.git.run(['rev-list', '--objects', '--quiet', ...commits, '--not', '--all']);
    const updates = commits.map(
      (commit, number) => `update refs/found/${branch}/${number} ${commit}\n`,
    );
    await this.git.run(['update-ref', '--stdin'], { input: updates.join('') });
  }

  /**
   * Forces only with `mayRewrite`. The branch must still be at `expected`, or be absent if that is '',
   * so that no push undoes a person's reset. Throws if the server is out of reach or takes no push at all.
   */
  async push(
    commit: string,
    branch: string,
    expected?: string,
    { mayRewrite = false } = {},
  ): Promise<PushResult> {
    if (expected && !mayRewrite && !(await this.contains(commit, expected)))
      return { kind: 'behind' };
    const flags =
      expected === undefined ? [] : [`--force-with-lease=refs/heads/${branch}:${expected}`];
    await this.largeFiles.upload(commit);
    for (let tries = 1; ; tries++) {
      const refspec = `${commit}:refs/heads/${branch}`;
      const result = await this.attemptPush(['--porcelain', ...flags], [refspec]);
      if (result.ok) {
        await this.noteOnServer({ branch, commit });
        return { kind: 'pushed' };
      }
      const refusal = readRefusal(this.git, result);
      if (!refusal) throw this.failure('takes no push', result);
      const { cause, reason } = refusal;
      if (cause === 'behind') return { kind: 'behind' };
      if (cause === 'rule') return { kind: 'refused', reason };
      // It was a race only if the branch has moved.
      const tip = (await this.list()).tips.get(branch);
      if (tip && tip.commit !== expected && !(await this.contains(commit, tip.commit)))
        return { kind: 'behind' };
      if (tries === PUSH_TRIES) {
        if (cause === 'cannot-move') return { kind: 'refused', reason, isJammed: true };
        throw new HostError(`${this.name} takes no push for now: ${reason}.`, { isOutage: true });
      }
      await systemClock.sleep(tries * 200);
    }
  }

  /** All of them or none. Returns why not. The commits must be the server's own, or hold no code. */
  async swapRefs(changes: RefChange[]): Promise<string | undefined> {
    const flags = changes.map(({ ref, expected = '' }) => `--force-with-lease=${ref}:${expected}`);
    if (changes.length > 1) flags.push('--atomic');
    const refspecs = changes.map(({ ref, next = '' }) => `${next}:${ref}`);
    const result = await this.attemptPush(['--quiet', ...flags], refspecs);
    return result.ok ? undefined : this.git.explain(result, { isRemote: true });
  }

  /** The server's refs that match a pattern, with their commits. */
  async listRefs(pattern: string): Promise<Map<string, string>> {
    const lines = (await this.callServer(['ls-remote', 'origin', pattern])).matchAll(
      /^(\w+)\t(.+)$/gm,
    );
    return new Map([...lines].map(([, commit = '', ref = '']) => [ref, commit]));
  }

  /** Whether the server is known to have a commit. */
  async isOnServer(commit: string): Promise<boolean> {
    return (await this.git.run(['rev-list', '-1', commit, ...UNPUSHED])) === '';
  }

  /** What pushing `commit` would give away, if anything. */
  leakIn(commit: string): Promise<string | undefined> {
    return leakIn(this, commit);
  }

  contains(commit: string, ancestor: string): Promise<boolean> {
    return isAncestor(this.git, ancestor, commit);
  }

  async mergeTree(ours: string, theirs: string): Promise<MergedTree> {
    const merged = await mergeTree(this.git, ours, theirs);
    if ('tree' in merged) return merged;
    throw this.failure('cannot be merged', merged);
  }

  treeOf(commit: string): Promise<string> {
    return this.git.run(['rev-parse', `${commit}^{tree}`]);
  }

  /** The member as an author that the host knows, if the team has an account there and `cli.env` names no other. */
  async account(): Promise<Author | undefined> {
    const { ctx, host, setup } = this;
    if (!setup.teamConfig || setup.config.cli.env?.GIT_AUTHOR_EMAIL) return undefined;
    try {
      const logins = teamLogins(ctx, setup.clone, setup.teamConfig, true);
      this.accountAuthor ??= { author: await authorAt(host, logins, authorOf(setup)) };
    } catch (error) {
      // A hat's work must be saved also while the host is down.
      if (!(error instanceof UserError)) throw error;
    }
    return this.accountAuthor?.author;
  }

  async commitTree(tree: string, parents: string[], message: string): Promise<string> {
    const flags = parents.flatMap((parent) => ['-p', parent]);
    return this.git.run(['commit-tree', ...flags, tree], {
      input: `${withoutClosingKeywords(message)}\n`,
      env: await this.account(),
    });
  }

  /** Packs what has piled up, if much has. */
  async tidy(): Promise<void> {
    await this.git.attempt(['gc', '--auto', '--quiet']);
  }

  /** What lies behind refs/seen counts towards no later hat's limit. */
  private noteOnServer({ branch, commit }: Tip): Promise<void> {
    return this.inTurn(async () => {
      await this.git.run(['update-ref', `refs/seen/${branch}`, commit]);
      this.fetched.add(commit);
    });
  }

  private async ensure(): Promise<void> {
    const isNew = await ensureBare(this.git);
    if (isNew) {
      this.fetched.clear();
      this.tags.forget();
    }
    await this.largeFiles.enable(isNew);
  }

  /** Its secrets hold the App's key, which a workflow file of an agent's could read. */
  get isTeamRepo(): boolean {
    return this.host.id === hostAt(this.ctx, this.setup.clone.home.url).id;
  }

  private get name(): string {
    return `Project '${this.project.name}' (${maskOf(this.ctx.env).text(this.project.url)})`;
  }

  private async list(): Promise<Listing> {
    return readListing(await this.callServer(LIST_BRANCHES), this.project.branch);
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

  private attemptPush(flags: string[], refspecs: string[]): Promise<GitResult> {
    const args = ['push', '--no-follow-tags', ...flags, 'origin', ...refspecs];
    return this.git.attempt(args, { mayPushWorkflows: !this.isTeamRepo });
  }

  private async callServer(args: string[]): Promise<string> {
    const result = await this.git.attempt(args);
    requireWholeHistory(result, this.name);
    if (result.ok) return result.stdout;
    throw this.failure('cannot be reached', result);
  }

  private failure(what: string, result: GitResult): HostError {
    return new HostError(
      `${this.name} ${what}: ${this.git.explain(result)} Check its URL in botminter.yml, and ${this.host.credentialAdvice}.`,
      result,
    );
  }
}
