import type { Clock } from '../../support/clock.js';
import { fetchIssues, type Listed, listIssues, type RawIssue } from './queries.js';
import { REPO, type Repo, toRead } from './repo.js';

// Catches what no recent change shows, such as a deleted issue.
const RELIST_EVERY_MS = 10 * 60_000;

/** An issue or a comment as REST lists it. */
interface Recent {
  number?: number;
  issue_url?: string;
}

/**
 * A copy of the open issues that is cheap to keep current. Two conditional requests, free while
 * nothing changes, say when to list them again; only those that differ are then read in full.
 */
export class OpenIssues {
  private readonly issues = new Map<number, RawIssue>();
  private recent = new Set<string>();
  private listedAt = -Infinity;

  constructor(
    private readonly repo: Repo,
    private readonly clock: Clock,
  ) {}

  /** By rising number. */
  async current(): Promise<RawIssue[]> {
    const recent = await this.recentChanges();
    const news = recent.filter((item) => !this.recent.has(JSON.stringify(item)));
    const now = this.clock.now();
    // Moving a card changes nothing that REST shows.
    if (news.length > 0 || this.repo.project || Math.abs(now - this.listedAt) >= RELIST_EVERY_MS) {
      await this.update(new Set(news.map(numberOf)));
      // GraphQL can lag behind REST, so news is followed by one more listing.
      this.listedAt = news.length > 0 ? -Infinity : now;
    }
    this.recent = new Set(recent.map((item) => JSON.stringify(item)));
    return [...this.issues.values()].sort((a, b) => a.number - b.number);
  }

  /** Takes in an issue that was just read afresh, or found to be gone. */
  remember(number: number, issue: RawIssue | undefined): void {
    if (issue?.state === 'OPEN') this.issues.set(number, issue);
    else this.issues.delete(number);
  }

  private async recentChanges(): Promise<Recent[]> {
    const { api, at } = this.repo;
    const newest = { ...at, sort: 'updated', direction: 'desc', per_page: 30 };
    return [
      ...(await api.cached<Recent[]>(
        `GET ${REPO}/issues`,
        { ...newest, state: 'all' },
        toRead(this.repo),
      )),
      ...(await api.cached<Recent[]>(`GET ${REPO}/issues/comments`, newest, toRead(this.repo))),
    ];
  }

  /** `touched` covers an edited comment, and two changes within the one second of `updatedAt`. */
  private async update(touched: ReadonlySet<number>): Promise<void> {
    const listed = await listIssues(this.repo);
    const open = new Set(listed.map(({ number }) => number));
    for (const number of this.issues.keys()) if (!open.has(number)) this.issues.delete(number);
    const stale = listed.filter((issue) => {
      const known = this.issues.get(issue.number);
      return !known || touched.has(issue.number) || fingerprint(known) !== fingerprint(issue);
    });
    for await (const issue of fetchIssues(this.repo, stale)) this.remember(issue.number, issue);
  }
}

function numberOf({ number, issue_url }: Recent): number {
  return number ?? Number(issue_url?.split('/').at(-1));
}

function fingerprint({ updatedAt, comments, projectItems }: Listed): string {
  return JSON.stringify([updatedAt, comments.totalCount, projectItems]);
}
