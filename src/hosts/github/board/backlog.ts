import { utcStamp } from '../../../support/clock.js';
import { TEAM_CONFIG_FILE } from '../../../support/file-names.js';
import type { LeftOutChild } from '../../../board/board.js';
import { chosenAmong, isSelective, isSkipped, skippedChildren } from '../../../board/intake.js';
import type { HomeClone } from '../../../support/git/home-clone.js';
import type { IssueCache } from './issue-cache.js';
import { possibleChildren } from './links.js';
import type { Listed } from './raw-issue.js';
import { isTouched, type Outline, readOutline, type Sources } from './read-issue.js';

const MAX_OLD_ISSUES = 20;

/** The open issues that have been read so far, by number. */
type Open = Map<number, Outline>;

/** Finds the issues that the intake chooses, and reads as few of the others as it can. */
export class Backlog {
  private mintedAt: string | undefined;

  constructor(
    private readonly cache: IssueCache,
    private readonly sources: Sources,
    private readonly clone: HomeClone,
  ) {}

  /** By rising number. */
  async current(): Promise<{ chosen: Outline[]; leftOut: LeftOutChild[]; problems: string[] }> {
    const { listed, unlisted } = await this.cache.refresh();
    const old = await this.olderThanTeam(listed);
    // The team cannot have touched an issue that has not changed since the team was made.
    const dormant = old.filter(({ updatedAt }) => updatedAt < (this.mintedAt ?? ''));
    const unread = new Set(dormant.map(({ number }) => number));
    const open: Open = new Map();
    const tried = new Set<number>();
    const readWithFamily = async (numbers: number[]): Promise<void> => {
      for (let next = numbers; next.length > 0;) {
        for (const number of next) tried.add(number);
        await this.read(next, open);
        next = (await this.relativesOf(open)).filter((number) => !tried.has(number));
      }
    };
    await readWithFamily([
      ...listed.map(({ number }) => number).filter((number) => !unread.has(number)),
      ...unlisted,
    ]);

    // Dormant issues are read only until it is plain that there are too many.
    const rest = [...unread].filter((number) => !tried.has(number));
    let untouched = await this.untouchedAmong(old, open);
    while (!this.areTooMany(untouched) && rest.length > 0) {
      await readWithFamily(rest.splice(0, MAX_OLD_ISSUES + 1));
      untouched = await this.untouchedAmong(old, open);
    }
    const held = new Set(this.areTooMany(untouched) ? untouched : []);
    const chosen = chosenAmong(this.sources.intake, [...open.values()])
      .filter((issue) => !held.has(issue))
      .sort((a, b) => a.number - b.number);
    const count = held.size + rest.filter((number) => !tried.has(number)).length;
    const leftOut = skippedChildren([...open.values()], chosen);
    return { chosen, leftOut, problems: held.size > 0 ? [tooManyOldIssues(count)] : [] };
  }

  private async read(numbers: number[], open: Open): Promise<void> {
    for (const raw of await this.cache.get(numbers)) {
      if (raw.state === 'OPEN') open.set(raw.number, await readOutline(raw, this.sources));
    }
  }

  /** The parents of all, since those can stop their children, and the children of the chosen. */
  private async relativesOf(open: Open): Promise<number[]> {
    const { repository } = await this.sources.reader.server();
    const all = [...open.values()];
    const chosen = chosenAmong(this.sources.intake, all);
    const numbers = new Set(chosen.map(({ number }) => number));
    const newest = chosen.length > 0 ? await this.cache.newestChildren() : [];
    return [
      ...all.flatMap(({ parent }) => parent ?? []),
      ...chosen
        .flatMap(({ raw }) => possibleChildren(raw, raw.mentions?.nodes ?? [], repository))
        .flatMap(({ number, isOpen }) => (isOpen ? [number] : [])),
      ...newest.flatMap(({ number, parent }) => (numbers.has(parent) ? [number] : [])),
    ];
  }

  /** None, unless the team was left to take every issue and there are enough to matter. */
  private async olderThanTeam(listed: Listed[]): Promise<Listed[]> {
    const { intake } = this.sources;
    if (intake.all || isSelective(intake) || listed.length <= MAX_OLD_ISSUES) return [];
    const mintedAt = (this.mintedAt ??= await readMintedAt(this.clone));
    return listed.filter(({ createdAt }) => createdAt < mintedAt);
  }

  /** An old issue that is made the child of a new one is wanted: its parent has to wait for it. */
  private async untouchedAmong(old: Listed[], open: Open): Promise<Outline[]> {
    const untouched = new Map<number, Outline>();
    for (const issue of old.flatMap(({ number }) => open.get(number) ?? [])) {
      if (!(await isTouched(issue, this.sources))) untouched.set(issue.number, issue);
    }
    return [...untouched.values()].filter(
      ({ parent }) => parent === undefined || !open.has(parent) || untouched.has(parent),
    );
  }

  private areTooMany(untouched: Outline[]): boolean {
    const unskipped = untouched.filter((issue) => !isSkipped(this.sources.intake, issue));
    return unskipped.length > MAX_OLD_ISSUES;
  }
}

/** The time of the commit that added the team's config. */
async function readMintedAt(clone: HomeClone): Promise<string> {
  const added = ['log', '-1', '--diff-filter=A', '--format=%ct', await clone.refresh()];
  const seconds = await clone.git.run([...added, '--', TEAM_CONFIG_FILE]);
  return utcStamp(seconds === '' ? Date.now() : Number(seconds) * 1000);
}

function tooManyOldIssues(count: number): string {
  return (
    `${count} open issues are older than the team, so it starts none of them. ` +
    `To choose some, set 'intake: { labels: [botminter] }' in ${TEAM_CONFIG_FILE} and give them that label. ` +
    `To have the team work on all of them, set 'intake: all'.`
  );
}
