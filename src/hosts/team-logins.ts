import type { Author } from '../board/board.js';
import { isSameName } from '../board/intake.js';
import type { Clock } from '../support/clock.js';
import type { HomeClone } from '../support/git/home-clone.js';
import { TimedCache } from '../support/timed-cache.js';

const REFS = 'refs/botminter/logins';
const UNKNOWN_FOR_MS = 5 * 60_000;

interface TeamLoginsSetup {
  clock: Clock;
  clone: HomeClone;
  approvers: readonly string[];
  /** The logins that the team's config names as its own. */
  named: readonly string[];
  /** A member acts on what it reads. Anyone else only looks. */
  isMember: boolean;
}

/**
 * Who may write a step: the team's own logins and the approvers. A member enrols its login at the
 * home, so that every other token knows its steps without a line of config.
 */
export class TeamLogins {
  private enrolled = new Set<string>();
  private readonly lookedFor: TimedCache<string, true>;

  constructor(private readonly setup: TeamLoginsSetup) {
    this.lookedFor = new TimedCache(setup.clock, UNKNOWN_FOR_MS);
  }

  get isMember(): boolean {
    return this.setup.isMember;
  }

  async mayMark({ name, isBot, canWrite }: Author): Promise<boolean> {
    const { approvers, named, isMember } = this.setup;
    const isAmong = (logins: readonly string[]): boolean =>
      logins.some((login) => isSameName(login, name));
    if (isAmong(named) || (approvers.length > 0 ? !isBot && isAmong(approvers) : canWrite))
      return true;
    if (await this.isEnrolled(name)) return true;
    // Releases before 2.0.0 enrolled nobody. Until a member has, their steps are shown as they were then.
    return canWrite && !isMember && this.enrolled.size === 0;
  }

  /** Whether a token's account is known to be the team's, and no person's that it borrows. */
  isTeamsOwn({ name, isBot }: Pick<Author, 'name' | 'isBot'>): boolean {
    const { approvers, named } = this.setup;
    const isIt = (login: string): boolean => isSameName(login, name);
    return isBot || named.some(isIt) || (approvers.length > 0 && !approvers.some(isIt));
  }

  /** Call it before a step is written under `login`. */
  async enrol(login: string): Promise<void> {
    if (await this.isEnrolled(login)) return;
    const { clone } = this.setup;
    const commit = await clone.objects.write(undefined, { message: login, files: new Map() });
    // Whoever wins this race has enrolled the same login.
    await clone.swapRef(refOf(login), undefined, commit);
    this.enrolled.add(refOf(login));
  }

  private async isEnrolled(login: string): Promise<boolean> {
    const ref = refOf(login);
    if (!this.enrolled.has(ref) && !this.lookedFor.get(ref)) {
      this.enrolled = new Set((await this.setup.clone.listRefs(`${REFS}/*`)).keys());
      this.lookedFor.set(ref, true);
    }
    return this.enrolled.has(ref);
  }
}

function refOf(login: string): string {
  return `${REFS}/${encodeURIComponent(login.toLowerCase()).replaceAll('.', '%2E')}`;
}
