import { createHash } from 'node:crypto';
import { type Clock, utcStamp } from '../../../support/clock.js';
import { oneLine } from '../../../support/text.js';
import {
  type Board,
  type Change,
  type Closing,
  type Issue,
  type NewIssue,
  noSuchIssue,
  type PersonEdit,
  type Snapshot,
} from '../../../board/board.js';
import {
  editedBody,
  isAsExpected,
  type Marked,
  partsOf,
  statusToSet,
} from '../../../board/change.js';
import { blockersOutside } from '../../../board/dependencies.js';
import { type Intake, isChosen } from '../../../board/intake.js';
import { checkComment, checkEdit, checkNewIssue } from '../../../board/limits.js';
import { escapeText } from '../../../board/markup.js';
import { Backlog } from './backlog.js';
import { formatTeamComment, rewrittenBody } from './bodies.js';
import { ClosedIssues } from './closed-issues.js';
import { Filer } from './filer.js';
import { IssueCache } from './issue-cache.js';
import { pullAsBlocker } from './links.js';
import { People } from './people.js';
import { Project } from './project.js';
import type { RawIssue } from './raw-issue.js';
import {
  type GitHubIssue,
  type Outline,
  readIssue,
  readOutline,
  type Sources,
  statusOn,
} from './read-issue.js';
import { Reader } from './reader.js';
import type { Repo } from '../repo.js';
import { Writer } from './writer.js';

type Result = 'applied' | 'superseded';

interface GitHubBoardSetup {
  repo: Repo;
  clock: Clock;
  teamLogins: readonly string[];
  intake: Intake;
  /** When the team was made. */
  mintedAt: () => Promise<string>;
}

/** GitHub issues. The status is a Project's Status field or, without a Project, a label. */
export class GitHubBoard implements Board {
  private readonly clock: Clock;
  private readonly project: Project | undefined;
  private readonly reader: Reader;
  private readonly sources: Sources;
  private readonly cache: IssueCache;
  private readonly backlog: Backlog;
  private readonly closed: ClosedIssues;
  private readonly writer: Writer;
  private readonly filer: Filer;
  private lastScan: Promise<unknown> = Promise.resolve();

  constructor({ repo, clock, teamLogins, intake, mintedAt }: GitHubBoardSetup) {
    this.clock = clock;
    this.project = repo.project && new Project(repo.api, repo.project);
    const reader = (this.reader = new Reader(repo, intake));
    this.sources = { reader, intake, people: new People(repo, reader, clock, teamLogins) };
    this.cache = new IssueCache(repo, reader, clock);
    this.backlog = new Backlog(this.cache, this.sources, mintedAt);
    this.closed = new ClosedIssues(reader, async (raw) => (await this.readRaw(raw)).issue);
    this.writer = new Writer(repo, this.project);
    this.filer = new Filer(this.sources, this.writer, (number) => this.fetch(number));
  }

  async scan(): Promise<Snapshot> {
    const { chosen, ...rest } = await this.readBoard();
    const issues = chosen.map(({ issue }) => issue);
    const version = createHash('sha256');
    for (const part of [...issues, rest]) version.update(JSON.stringify(part));
    return { version: version.digest('hex'), issues, ...rest };
  }

  async issue(number: number): Promise<Issue | undefined> {
    return (await this.fetch(number))?.issue;
  }

  async children(number: number): Promise<Issue[]> {
    const { reader, sources } = this;
    const [raw] = await reader.issues([number]);
    if (!raw) return [];
    const numbers = [...new Set(await reader.possibleChildren(raw))].sort((a, b) => a - b);
    const children: Issue[] = [];
    for (const child of await reader.issues(numbers)) {
      const outline = await readOutline(child, sources);
      if (outline.parent === number) children.push((await this.read(outline)).issue);
    }
    return children;
  }

  closedSince(since: string): Promise<Issue[]> {
    return this.closed.since(since);
  }

  closing(number: number): Promise<Closing | undefined> {
    return this.reader.closing(number);
  }

  apply(change: Change): Promise<Result> {
    return this.writingTo(change.issue, () => this.write(change));
  }

  async create(issue: NewIssue): Promise<number> {
    checkNewIssue(issue);
    await this.project?.info();
    const number = await this.writer.file(issue);
    // The issue is filed; failing now would have it filed twice. Its first move adds the card.
    await this.writingTo(number, () => this.filer.complete(number)).catch(() => undefined);
    return number;
  }

  async comment(number: number, text: string, check?: (issue: Issue) => void): Promise<void> {
    checkComment(text);
    const found = await this.fetch(number);
    if (!found) throw noSuchIssue(number);
    check?.(found.issue);
    await this.writingTo(number, () => this.writer.comment(number, escapeText(text)));
  }

  async amend(number: number, edit: PersonEdit): Promise<void> {
    checkEdit(edit);
    const found = await this.fetch(number);
    if (!found) throw noSuchIssue(number);
    const { raw, issue, marker } = found;
    if (edit.status !== undefined) await this.project?.optionFor(edit.status);
    const title = edit.title === undefined ? undefined : oneLine(edit.title);
    const text = editedBody(issue, edit);
    const body = text === undefined ? undefined : rewrittenBody(issue, marker, text);
    await this.writingTo(number, async () => {
      if ((title ?? body) !== undefined) await this.writer.rewrite(number, { title, body });
      if (edit.dependsOn) await this.filer.setBlockers(raw, edit.dependsOn);
      if (edit.priority) await this.writer.setPriority(raw, edit.priority);
      if (edit.status !== undefined) await this.writer.move(found, edit.status);
      if (edit.close && issue.state === 'open') await this.writer.close(number, 'not_planned');
    });
  }

  /** Puts each chosen issue on the Project, at the status of its label. Returns how many lacked that. */
  async addMissingCards(): Promise<number> {
    const options = (await this.project?.info())?.field?.options?.map(({ name }) => name) ?? [];
    const lacking = (await this.readBoard()).chosen.filter(({ issue: { status }, card }) =>
      status === undefined ? !card : !statusOn(card) && options.includes(status),
    );
    for (const { issue } of lacking) {
      const found = await this.fetch(issue.number);
      if (found) await this.writer.move(found, found.issue.status);
    }
    return lacking.length;
  }

  /**
   * Children, the move, the comments, and last the closing. A replay skips what it finds, and once
   * a comment is there it never moves the issue again, wherever a person has put it since.
   */
  private async write(change: Change): Promise<Result> {
    const found = await this.fetch(change.issue);
    if (!found) return 'superseded';
    const { comments, children } = partsOf(change);
    const writtenAt = comments[0] && found.steps.get(comments[0].marker.step);
    const needsAdvance = !writtenAt && !change.isUnconditional;
    if (needsAdvance && !(await this.advance(found, change, children))) return 'superseded';
    const time = utcStamp(this.clock.now());
    for (const comment of comments.filter(({ marker }) => !found.steps.has(marker.step))) {
      await this.writer.comment(change.issue, formatTeamComment(comment, time));
    }
    if (change.close && (!writtenAt || (await this.isLeftOpen(found, change, writtenAt)))) {
      await this.writer.close(change.issue, 'completed');
    }
    return 'applied';
  }

  /** Files the children and makes the move. False if a person got there first. */
  private async advance(
    found: GitHubIssue,
    change: Change,
    children: Marked<NewIssue>[],
  ): Promise<boolean> {
    if (!(await this.mayGoOn(found, change))) return false;
    for (const { status } of [change, ...children])
      if (status) await this.project?.optionFor(status);
    let latest: GitHubIssue | undefined = found;
    if (children.length > 0) {
      await this.filer.fileChildren(found.raw, children);
      // GitHub has no compare-and-swap, so the last look is right before the move.
      latest = await this.fetch(change.issue);
      if (!latest || !(await this.mayGoOn(latest, change))) return false;
    }
    const status = statusToSet(change, latest.issue.labels);
    if (status !== undefined) await this.writer.move(latest, status);
    return true;
  }

  /** The issue is still the team's, and as the change found it or an earlier attempt left it. */
  private async mayGoOn({ issue }: GitHubIssue, change: Change): Promise<boolean> {
    // A Project's automation may close an issue as soon as its card reaches `done`.
    const state = change.close && change.status !== undefined ? 'open' : issue.state;
    if (!isAsExpected(issue, change) && !isAsExpected({ ...issue, state }, afterMove(change))) {
      return false;
    }
    const parents = new Map<number, Outline>();
    for (let number = issue.parent; number !== undefined && !parents.has(number);) {
      const [raw] = await this.reader.issues([number]);
      if (raw?.state !== 'OPEN') break;
      const parent = await readOutline(raw, this.sources);
      parents.set(number, parent);
      number = parent.parent;
    }
    return isChosen(this.sources.intake, issue, (number) => parents.get(number));
  }

  /** Whether a change was cut short before it closed the issue, and no person has stepped in. */
  private async isLeftOpen(
    { raw, issue }: GitHubIssue,
    change: Change,
    writtenAt: string,
  ): Promise<boolean> {
    if (issue.state === 'closed' || !isAsExpected(issue, afterMove(change))) return false;
    return !(await this.reader.events(raw)).some(
      ({ __typename, createdAt }) => __typename === 'ReopenedEvent' && createdAt >= writtenAt,
    );
  }

  /** No list may show a write yet, even one that failed, so the next scan reads the issue again. */
  private async writingTo<T>(number: number, write: () => Promise<T>): Promise<T> {
    try {
      return await write();
    } finally {
      this.cache.expire(number);
    }
  }

  /** One at a time, since scans share the cache. */
  private readBoard(): Promise<{ chosen: GitHubIssue[] } & Omit<Snapshot, 'version' | 'issues'>> {
    const scan = this.lastScan.then(async () => {
      await this.project?.info();
      const { chosen: outlines, leftOut, problems } = await this.backlog.current();
      const chosen: GitHubIssue[] = [];
      for (const outline of outlines) chosen.push(await this.read(outline));
      const blockers: Issue[] = [];
      const outside = blockersOutside(chosen.map(({ issue }) => issue));
      for (const raw of await this.cache.get(outside, { mayHaveChildren: false })) {
        blockers.push((await this.readRaw(raw)).issue);
      }
      blockers.push(...(await this.cache.pulls(outside)).map(pullAsBlocker));
      this.cache.keep([...outlines, ...leftOut].map(({ number }) => number));
      return { chosen, blockers, leftOut, problems };
    });
    this.lastScan = scan.catch(() => undefined);
    return scan;
  }

  /** The Project is looked up first, so that a token without its scope is told just that. */
  private async fetch(number: number): Promise<GitHubIssue | undefined> {
    await this.project?.info();
    const [raw] = await this.reader.issues([number]);
    this.cache.compare(number, raw);
    return raw && this.readRaw(raw);
  }

  private async readRaw(raw: RawIssue): Promise<GitHubIssue> {
    return this.read(await readOutline(raw, this.sources));
  }

  private async read(outline: Outline): Promise<GitHubIssue> {
    return readIssue(outline, this.sources, (await this.project?.info())?.id);
  }
}

function afterMove({ expected, status = expected.status }: Change): Pick<Change, 'expected'> {
  return { expected: { ...expected, status } };
}
