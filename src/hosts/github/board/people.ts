import type { Clock } from '../../../support/clock.js';
import { TimedCache } from '../../../support/timed-cache.js';
import { hasStatus } from '../client.js';
import type { Author } from '../../../board/board.js';
import type { Actor } from './raw-issue.js';
import type { Reader } from './reader.js';
import { REPO, type Repo } from '../repo.js';

const PERMISSION_LASTS_MS = 5 * 60_000;
// Only someone with write permission can add the workflow that speaks as this login.
const WORKFLOW_LOGIN = 'github-actions[bot]';

export interface Person extends Author {
  /** Whether a marker in what they write is the team's. */
  mayMark: boolean;
}

/** Tells who an author is. `author_association` will not do: it names a relation, not a right. */
export class People {
  private readonly permissions: WritePermissions;

  constructor(
    repo: Repo,
    private readonly reader: Reader,
    clock: Clock,
    private readonly teamLogins: readonly string[],
  ) {
    this.permissions = new WritePermissions(repo, clock);
  }

  async identify(actor: Actor): Promise<Person> {
    if (!actor) return { name: 'ghost', isBot: false, canWrite: false, mayMark: false };
    if (actor.__typename !== 'Bot') {
      const canWrite = await this.permissions.canWrite(actor.login);
      return {
        name: actor.login,
        isBot: false,
        canWrite,
        mayMark: canWrite || (await this.isTeam(actor.login)),
      };
    }
    // GraphQL leaves the suffix off a bot's login, which could then be a user's.
    const name = actor.login.replace(/(\[bot\])?$/, '[bot]');
    return { name, isBot: true, canWrite: false, mayMark: await this.isTeam(name) };
  }

  private async isTeam(login: string): Promise<boolean> {
    const { viewer } = await this.reader.server();
    return [viewer, WORKFLOW_LOGIN, ...this.teamLogins].some(
      (known) => known.toLowerCase() === login.toLowerCase(),
    );
  }
}

/** Who may write to a repo. */
export class WritePermissions {
  private readonly known: TimedCache<string, boolean>;

  constructor(
    private readonly repo: Repo,
    clock: Clock,
  ) {
    this.known = new TimedCache(clock, PERMISSION_LASTS_MS);
  }

  async canWrite(username: string): Promise<boolean> {
    return (
      this.known.get(username) ??
      this.known.set(username, ['admin', 'write'].includes(await this.permissionOf(username)))
    );
  }

  private async permissionOf(username: string): Promise<string> {
    const { api, at } = this.repo;
    try {
      const { permission } = await api.cached<{ permission: string }>(
        `GET ${REPO}/collaborators/{username}/permission`,
        { ...at, username },
        { to: `learn who may write to ${at.owner}/${at.repo}`, permission: 'write access there' },
      );
      return permission;
    } catch (error) {
      if (hasStatus(error, 404)) return 'none';
      throw error;
    }
  }
}
