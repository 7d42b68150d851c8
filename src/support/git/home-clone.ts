import { AsyncLocalStorage } from 'node:async_hooks';
import pLimit from 'p-limit';
import { access, constants, readFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { utcStamp } from '../clock.js';
import type { Context } from '../context.js';
import { HostError } from '../errors.js';
import { maskOf } from '../mask.js';
import { GitObjects, type NewCommit } from './objects.js';
import type { GitResult } from './spawn.js';
import { bareGit, ensureBare, gitDirOf } from './repos.js';
import { FETCH, Git, requireWholeHistory } from './git.js';
import { type Home, takeTurnAt } from './home.js';
import { withLock } from '../lock.js';
import { pushInRace } from './push-race.js';
import { type RefSwap, RefWriter } from './ref-writer.js';

/** The home could not be reached, or would not take a push. Trying again later may work. */
export class HomeError extends HostError {}

const KEEP_UNREFERENCED_MS = 60 * 60_000;
const PROTECTED = /protected branch|rule violations found for refs\/heads(?![^]*secrets)/i;

/** Inside `joining`: the ref swap to push atomically with the work's first commit. */
const joined = new AsyncLocalStorage<{ swap: RefSwap; isSwapped: boolean }>();

/** A private bare clone of a team's home. Nothing that an agent does to its checkout shows here. */
export class HomeClone {
  readonly objects: GitObjects;
  readonly refs: RefWriter;
  private head: string | undefined;
  // A member's jobs share one clone. Side by side they would only race with each other.
  private readonly refreshInTurn = pLimit(1);
  private readonly commitInTurn = pLimit(1);

  private constructor(
    private readonly ctx: Context,
    readonly home: Home,
    readonly git: Git,
  ) {
    this.objects = new GitObjects(git);
    this.refs = new RefWriter({
      push: (swaps) => this.push([], swaps),
      list: (refs) => this.listRefs(...refs),
      refusal: (pushed) => this.refusal(pushed),
      warn: (message) => ctx.report.warn(message),
    });
  }

  /** Opens the clone that belongs to a checkout or a workspace, making it if need be. */
  static async open(ctx: Context, { dir, home }: { dir: string; home: Home }): Promise<HomeClone> {
    const git = bareGit(ctx, join(await gitDirOf(new Git(ctx, dir)), 'botminter', 'home.git'));
    await ensureBare(git);
    return new HomeClone(ctx, home, git);
  }

  /** Takes the home's latest commits, and returns the id of the newest. */
  refresh(): Promise<string> {
    return this.refreshInTurn(async () => {
      const branch = `refs/heads/${this.home.branch}`;
      const tip = (await this.tipOnDisk(branch)) ?? (await this.listRefs(branch)).get(branch);
      if (tip === undefined) {
        throw new HomeError(
          `${this.name} has no branch '${this.home.branch}'. Push it there first.`,
        );
      }
      if (tip !== this.head) {
        await this.fetch([`+${tip}:refs/heads/home`]);
        this.head = tip;
      }
      return tip;
    });
  }

  /** Makes the clone again, after somebody has deleted it. */
  async restore(): Promise<void> {
    await ensureBare(this.git);
    this.head = undefined;
  }

  /**
   * Adds a commit to the home's branch. After a lost race, `plan` runs again on the new head; the
   * branch is never forced. Returns the commit, or undefined if `plan` found nothing to do.
   */
  commit(plan: (head: string) => Promise<NewCommit | undefined>): Promise<string | undefined> {
    const pending = joined.getStore();
    const swaps = pending && !pending.isSwapped ? [pending.swap] : [];
    return this.commitInTurn(() =>
      this.takeTurn(async () => {
        const { commit, refused } = await pushInRace(this.git, await this.refresh(), {
          make: async (head) => {
            const change = await plan(head);
            return change && this.objects.write(head, change);
          },
          push: (made) => this.push([`${made}:refs/heads/${this.home.branch}`], swaps),
          refetch: () => this.refresh(),
        });
        if (refused) throw this.refusal(refused);
        this.head = commit ?? this.head;
        if (pending && commit) pending.isSwapped = true;
        return commit;
      }),
    );
  }

  /** Has the first commit that `work` makes land together with `swap`, or not at all. */
  async joining<T>(
    swap: RefSwap,
    work: () => Promise<T>,
  ): Promise<{ result: T; isSwapped: boolean }> {
    const pending = { swap, isSwapped: false };
    const result = await joined.run(pending, work);
    return { result, isSwapped: pending.isSwapped };
  }

  /** The home's refs that match a pattern such as `refs/botminter/state/*`, with their commits. */
  async listRefs(...patterns: string[]): Promise<Map<string, string>> {
    const listing = await this.askHome(['ls-remote', '--', this.home.url, ...patterns]);
    return new Map(
      [...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, id = '', ref = '']) => [ref, id]),
    );
  }

  /** Brings commits of the home here, by id or refspec. */
  async fetch(wanted: string[]): Promise<void> {
    if (wanted.length === 0) return;
    await this.askHome([...FETCH, '--', this.home.url, ...wanted]);
  }

  /** Compare-and-swap on a ref of the home. False means that somebody else changed it first. */
  async swapRef(ref: string, expected?: string, next?: string): Promise<boolean> {
    const [hasWon = false] = await this.refs.swap([{ ref, expected, next }]);
    return hasWon;
  }

  /** Drops what nothing points at any more, such as replaced snapshots. */
  async tidy(): Promise<void> {
    // A commit of our own making was never fetched, so no ref holds it.
    if (this.head) await this.git.run(['update-ref', 'refs/heads/home', this.head]);
    // What is younger may be on its way to the home.
    const before = utcStamp(this.ctx.clock.now() - KEEP_UNREFERENCED_MS);
    await this.git.run(['gc', '--quiet', `--prune=${before}`]);
  }

  private get name(): string {
    return `The team's home (${maskOf(this.ctx.env).text(this.home.url)})`;
  }

  /** At an origin on this machine, waiting for a turn costs less than losing a race. */
  private async takeTurn<T>(work: () => Promise<T>): Promise<T> {
    const { url, isRemote } = this.home;
    const isHere = isRemote && isAbsolute(url) && (await isWritable(url));
    if (isHere) return withLock(join(url, 'botminter-home'), work);
    return isRemote ? work() : takeTurnAt(url, work);
  }

  /** A home on this machine is read without a process. Where that fails, git is asked. */
  private async tipOnDisk(ref: string): Promise<string | undefined> {
    const { url, isRemote } = this.home;
    if (!isAbsolute(url)) return undefined;
    const file = isRemote ? join(url, ref) : join(url, '.git', ref);
    const text = await readFile(file, 'utf8').catch(() => undefined);
    return /^[0-9a-f]{40,}$/m.exec(text ?? '')?.[0];
  }

  /** Atomic only with a commit. Without one, each swap succeeds or fails by itself. */
  private push(commits: string[], swaps: RefSwap[]): Promise<GitResult> {
    const flags = swaps.map(({ ref, expected = '' }) => `--force-with-lease=${ref}:${expected}`);
    if (commits.length > 0 && swaps.length > 0) flags.push('--atomic');
    const refspecs = [...swaps.map(({ ref, next = '' }) => `${next}:${ref}`), ...commits];
    return this.git.attempt(['push', '--quiet', ...flags, '--', this.home.url, ...refspecs]);
  }

  private async askHome(args: string[]): Promise<string> {
    const result = await this.git.attempt(args);
    requireWholeHistory(result, this.name);
    if (result.ok) return result.stdout;
    throw new HomeError(`${this.name} cannot be reached: ${this.git.explain(result)}`, result);
  }

  private refusal(pushed: GitResult): HomeError {
    if (/Working directory has (un)?staged changes/.test(pushed.stderr)) {
      return new HomeError(
        `${this.name} refused a push: it has uncommitted changes. Commit or stash the changes in that folder.`,
      );
    }
    const fix = PROTECTED.test(pushed.stderr)
      ? protectedAdvice(this.home)
      : this.home.isRemote
        ? 'Check that your credentials may push to it.'
        : 'Commit or stash the changes in that folder.';
    return new HomeError(`${this.name} refused a push: ${this.git.explain(pushed)} ${fix}`, pushed);
  }
}

export function protectedAdvice({ branch }: Home): string {
  return `${branch} of the team repo is protected, and a file board, documents and changes to the team are pushed to it. Lift that, or see that the team's login may bypass it.`;
}

function isWritable(path: string): Promise<boolean> {
  return access(path, constants.W_OK).then(
    () => true,
    () => false,
  );
}
