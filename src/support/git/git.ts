import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Context } from '../context.js';
import { HostError, UserError } from '../errors.js';
import { exists } from '../files.js';
import { maskOf } from '../mask.js';
import { gitEnvironment } from './environment.js';
import { type CallOptions, type GitLogin, type GitResult, spawnGit } from './spawn.js';
import { blockingLock, clearLocksAtFolder, staysLocked } from './stale-locks.js';
import { oneLine, truncate } from '../text.js';

export interface GitOptions {
  /** The repo's own token, which goes before the team's. */
  token?: string | undefined;
  /** Settings for every call. */
  config?: Record<string, string>;
  /** The path of an SSH key, with which `commit-tree` signs. */
  signingKey?: string | undefined;
  /** No person works in this repo, so a lock that stays is a killed git's and may be removed. */
  clearsStaleLocks?: boolean;
  /** Where git is confined: what goes before its command line, and which files it can have locked. */
  confined?: { launcher(): Promise<string[]>; mayLock(path: string): Promise<boolean> } | undefined;
}

export class GitError extends HostError {
  constructor(
    message: string,
    readonly result: GitResult,
  ) {
    super(message, result);
  }
}

/** A fetch that brings what it names and leaves no other trace. */
export const FETCH = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head'];

/** From a shallow repo, such a fetch succeeds with a part of the history, and later commands fail on that. */
export function requireWholeHistory({ stderr }: GitResult, name: string): void {
  if (stderr.includes('shallow roots are not allowed')) throw new UserError(describeShallow(name));
}

export function describeShallow(name: string): string {
  return `${name} is a shallow clone, and botminter needs its whole history. Run 'git fetch --unshallow' there.`;
}

/** For a call whose paths are names, and no patterns. */
export const LITERAL_PATHS = { GIT_LITERAL_PATHSPECS: '1' };

/** For text from outside, which git would otherwise take for any revision or option. */
export function isCommitId(text: string): boolean {
  return /^[0-9a-f]{40,64}$/.test(text);
}

const NETWORK_COMMANDS = ['clone', 'fetch', 'lfs', 'ls-remote', 'pull', 'push', 'submodule'];
const AUTHORING_COMMANDS = ['commit', 'commit-tree', 'merge', 'pull', 'rebase', 'stash', 'var'];
const FALLBACK_IDENTITY = { 'user.name': 'botminter', 'user.email': 'botminter@localhost' };
/** A key's passphrase would be asked for at the terminal. */
const NO_PASSPHRASE = { SSH_ASKPASS: 'false', SSH_ASKPASS_REQUIRE: 'force' };
const MAX_LOCK_WAITS = 20;

/** The one way to run git: argument arrays, no shell, no prompts. */
export class Git {
  private identity: Promise<Record<string, string>> | undefined;

  constructor(
    readonly ctx: Context,
    readonly dir: string,
    private readonly options: GitOptions = {},
  ) {}

  /** The output of a command that must succeed. */
  async run(args: string[], call: CallOptions = {}): Promise<string> {
    return (await this.succeed(args, call)).stdout;
  }

  /** The same, as bytes. */
  async bytes(args: string[], call: CallOptions = {}): Promise<Buffer> {
    return (await this.succeed(args, call)).bytes;
  }

  /** For a command whose failure is an answer. */
  async attempt(args: string[], call: CallOptions = {}): Promise<GitResult> {
    for (let waits = 0; ; waits++) {
      const result = await this.spawn(args, call);
      if (waits < MAX_LOCK_WAITS && args[0] === 'fetch' && hasLostRace(result)) continue;
      if (result.ok || waits === MAX_LOCK_WAITS) return result;
      if (args[0] === 'push' && (await clearLocksAtFolder(result))) continue;
      const lock = blockingLock(result);
      if (lock === undefined || !(await this.waitForLock(resolve(this.dir, lock)))) return result;
    }
  }

  /** Why a command failed, in one line without secrets. A server's words get no advice for this machine. */
  explain(result: GitResult, { isRemote = false } = {}): string {
    const lock = isRemote ? undefined : blockingLock(result);
    if (lock) return `${lock} is in the way. If no git is running there, delete it and try again.`;
    if (!isRemote && result.stderr.includes('No space left on device')) {
      return 'No space left on device. Free some disk space and run the command again.';
    }
    const lines = (result.stderr || result.stdout).split('\n').filter((l) => !/^hint:/.test(l));
    return truncate(maskOf(this.ctx.env).text(oneLine(lines.join(' '))), 600);
  }

  private async succeed(args: string[], call: CallOptions): Promise<GitResult> {
    const result = await this.attempt(args, call);
    if (result.ok) return result;
    throw new GitError(
      `git ${args[0] ?? ''} failed in ${this.dir}: ${this.explain(result)}`,
      result,
    );
  }

  /** Gives a lock's holder a moment to finish. True once the lock is gone. */
  private async waitForLock(lock: string): Promise<boolean> {
    // In an agent's tree, anything may have printed that name.
    if ((await this.options.confined?.mayLock(lock)) === false) return false;
    if (!(await staysLocked(lock))) return true;
    if (!this.options.clearsStaleLocks) return false;
    await rm(lock, { force: true });
    return true;
  }

  private async missingIdentity(): Promise<Record<string, string>> {
    const { stdout } = await this.spawn(['config', '--get-regexp', '^user\\.(name|email)$'], {});
    const known = stdout.split('\n').map((line) => /^(\S+) \S/.exec(line)?.[1]);
    return Object.fromEntries(
      Object.entries(FALLBACK_IDENTITY).filter(([key]) => !known.includes(key)),
    );
  }

  private async spawn(args: string[], call: CallOptions): Promise<GitResult> {
    const { ctx, options } = this;
    const run = (...logins: GitLogin[]): Promise<GitResult> => this.spawnWith(logins, args, call);
    if (!NETWORK_COMMANDS.includes(args[0] ?? '')) return run();
    const remote = args.includes('--') ? args[args.indexOf('--') + 1] : undefined;
    const url = async (): Promise<string> =>
      remote === undefined || remote === 'origin'
        ? (await this.spawn(['config', '--get', 'remote.origin.url'], {})).stdout
        : remote;
    return ctx.runLoggedIn(ctx, { ...call, args, token: options.token, url, run });
  }

  private async spawnWith(
    logins: GitLogin[],
    args: string[],
    call: CallOptions,
  ): Promise<GitResult> {
    const [command = ''] = args;
    const identity = AUTHORING_COMMANDS.includes(command)
      ? await (this.identity ??= this.missingIdentity())
      : {};
    const key = command === 'commit-tree' ? this.options.signingKey : undefined;
    const config = { ...identity, ...this.options.config, ...(key && { 'gpg.format': 'ssh' }) };
    const env = {
      ...gitEnvironment(this.ctx.env, config, logins),
      ...(key && NO_PASSPHRASE),
      ...call.env,
    };
    const words = key ? [command, `--gpg-sign=${key}`, ...args.slice(1)] : args;
    if (!(await exists(this.dir))) throw new UserError(`${this.dir} is gone. Put it back.`);
    const launcher = await this.options.confined?.launcher();
    return spawnGit(this.dir, words, env, { ...call, launcher });
  }
}

/** Another fetch into this repo has moved the ref meanwhile. The next try starts from there. */
function hasLostRace({ ok, stderr }: GitResult): boolean {
  const moved = /is at \w+ but expected|reference already exists|incorrect old value provided/;
  return !ok && moved.test(stderr);
}
