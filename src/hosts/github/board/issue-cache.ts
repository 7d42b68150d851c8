import { type Clock, steadyNow } from '../../../support/clock.js';
import { parentNamedIn } from '../../board/bodies.js';
import { fingerprint, type Listed, type RawIssue, type RawPull } from './raw-issue.js';
import type { Reader } from './reader.js';
import { REPO, type Repo, toRead } from '../repo.js';

// Catches what no recent change shows, such as a deleted issue.
const RELIST_EVERY_MS = 10 * 60_000;
// How long GraphQL's lists may lag behind the news that REST gave.
const LIST_LAG_MS = 30_000;

/** A recent change to an issue. `key` differs for each. */
interface Recent {
  key: string;
  number: number | undefined;
  isChild?: boolean;
}

/**
 * Copies of issues that are cheap to keep current. Three conditional requests, free while nothing
 * changes, say when to list them again; only those that differ are then read in full.
 */
export class IssueCache {
  /** Null for a number that is no issue. */
  private readonly copies = new Map<number, RawIssue | null>();
  private readonly pullCopies = new Map<number, RawPull | null>();
  private readonly outdated = new Set<number>();
  private readonly used = new Set<number>();
  /** Issues to look at though no list has shown them. */
  private readonly unlisted = new Set<number>();
  private listed: Listed[] = [];
  private recent = new Set<string>();
  private listedAt = -Infinity;
  private newsAt = -Infinity;
  private newest: Awaited<ReturnType<Reader['newestChildren']>> | undefined;

  constructor(
    private readonly repo: Repo,
    private readonly reader: Reader,
    private readonly clock: Clock,
  ) {}

  /** Drops the copies that are out of date. Returns the list, and what else may belong on it. */
  async refresh(): Promise<{ listed: Listed[]; unlisted: number[] }> {
    const recent = await this.recentChanges();
    const news = recent.filter(({ key }) => !this.recent.has(key));
    // This also covers an edited comment, and two changes within the one second of `updatedAt`.
    for (const { number, isChild } of news) {
      if (number !== undefined && (isChild || this.copies.has(number))) this.outdated.add(number);
    }
    for (const number of this.outdated) {
      this.copies.delete(number);
      this.pullCopies.delete(number);
      this.unlisted.add(number);
    }
    this.outdated.clear();
    const now = steadyNow(this.clock);
    if (news.length > 0) this.newsAt = now;
    const isDue = now - this.newsAt < LIST_LAG_MS || now - this.listedAt >= RELIST_EVERY_MS;
    // Moving a card changes nothing that REST shows.
    if (isDue || this.repo.project) {
      await this.relist(isDue);
      // However late the next scan is, news is followed by one more listing.
      this.listedAt = news.length > 0 ? -Infinity : now;
    }
    this.recent = new Set(recent.map(({ key }) => key));
    this.used.clear();
    return { listed: this.listed, unlisted: [...this.unlisted] };
  }

  /** Those of the numbers that are issues, open or closed. */
  async get(numbers: Iterable<number>, { mayHaveChildren = true } = {}): Promise<RawIssue[]> {
    const wanted = [...new Set(numbers)];
    const lacking = wanted.filter((number) => !this.copies.has(number));
    const read = await this.reader.issues(lacking);
    for (const number of lacking) this.copies.set(number, null);
    for (const issue of read) this.copies.set(issue.number, issue);
    // An issue that was just read may show a step whose children no list has yet.
    if (read.length > 0 && mayHaveChildren) this.newest = undefined;
    for (const number of wanted) this.used.add(number);
    return wanted.flatMap((number) => this.copies.get(number) ?? []);
  }

  /** Those of the numbers that are pull requests. Call it after `get` has found them to be no issues. */
  async pulls(numbers: readonly number[]): Promise<RawPull[]> {
    const wanted = numbers.filter((number) => this.copies.get(number) === null);
    const lacking = wanted.filter((number) => !this.pullCopies.has(number));
    const read = await this.reader.pulls(lacking);
    for (const number of lacking) this.pullCopies.set(number, null);
    for (const pull of read) this.pullCopies.set(pull.number, pull);
    return wanted.flatMap((number) => this.pullCopies.get(number) ?? []);
  }

  /** As of the last read of any issue, or later. */
  async newestChildren(): ReturnType<Reader['newestChildren']> {
    return (this.newest ??= await this.reader.newestChildren());
  }

  /** Ends a scan. The `taken` issues stay until a read by number drops them, since lists lag. */
  keep(taken: readonly number[]): void {
    for (const number of this.copies.keys()) if (!this.used.has(number)) this.copies.delete(number);
    this.unlisted.clear();
    for (const number of taken) this.unlisted.add(number);
  }

  /** Has the next scan read an issue again. */
  expire(number: number): void {
    this.outdated.add(number);
  }

  /** Expires the copy of an issue that was just read afresh, or found to be gone, if it differs. */
  compare(number: number, fresh: RawIssue | undefined): void {
    const textOf = (issue: RawIssue | null | undefined): string =>
      JSON.stringify({ ...issue, events: undefined });
    const copy = this.copies.get(number);
    if (copy !== undefined && textOf(copy) !== textOf(fresh)) this.expire(number);
  }

  /** Unless it `isDue`, this is only for the cards, and so only for open issues. */
  private async relist(isDue: boolean): Promise<void> {
    const listed = await this.reader.list();
    const current = new Map(listed.map((issue) => [issue.number, issue]));
    const checked = [...this.copies].filter(([, copy]) => isDue || copy?.state === 'OPEN');
    const others = checked.map(([number]) => number).filter((number) => !current.has(number));
    for (const issue of await this.reader.listByNumber(others)) current.set(issue.number, issue);
    for (const [number, copy] of checked) {
      const issue = current.get(number);
      if ((copy ? fingerprint(copy) : undefined) !== (issue && fingerprint(issue))) {
        this.copies.delete(number);
      }
    }
    for (const [number, pull] of this.pullCopies) {
      if (isDue && pull?.state === 'OPEN') this.pullCopies.delete(number);
    }
    this.listed = listed;
  }

  private async recentChanges(): Promise<Recent[]> {
    const { api, at } = this.repo;
    const newest = <T>(path: string, query: object): Promise<T[]> =>
      api.cached(`GET ${REPO}/${path}`, { ...at, ...query, per_page: 30 }, toRead(this.repo));
    const byUpdate = { sort: 'updated', direction: 'desc' };
    const issues = await newest<{ number: number; body: string | null }>('issues', {
      ...byUpdate,
      state: 'all',
    });
    const comments = await newest<{ issue_url: string }>('issues/comments', byUpdate);
    // Only an event tells of a new link between two issues.
    const events = await newest<{ id: number; issue?: { number: number } | null }>(
      'issues/events',
      {},
    );
    return [
      ...issues.map((issue) => ({
        key: JSON.stringify(issue),
        number: issue.number,
        isChild: parentNamedIn(issue.body ?? '') !== undefined,
      })),
      ...comments.map((comment) => ({
        key: JSON.stringify(comment),
        number: Number(comment.issue_url.split('/').at(-1)),
      })),
      ...events.map(({ id, issue }) => ({ key: `event ${id}`, number: issue?.number })),
    ];
  }
}
