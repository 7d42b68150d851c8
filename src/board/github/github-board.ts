import { createHash } from 'node:crypto';
import { type Clock, utcStamp } from '../../support/clock.js';
import {
  type Board,
  type Change,
  type Issue,
  type NewIssue,
  noSuchIssue,
  type Snapshot,
} from '../board.js';
import { isAsExpected, type Marked, partsOf, statusToSet } from '../change.js';
import { checkComment, checkNewIssue } from '../limits.js';
import { escapeText } from '../markup.js';
import { formatTeamComment } from './bodies.js';
import { OpenIssues } from './open-issues.js';
import { People } from './people.js';
import { Project } from './project.js';
import { fetchEvents, fetchIssue, fetchIssues, listIssues, type RawIssue } from './queries.js';
import { type GitHubIssue, readIssue, statusOn } from './read-issue.js';
import type { Repo } from './repo.js';
import { Writer } from './writer.js';

type Result = 'applied' | 'superseded';

/** GitHub issues. The status is a Project's Status field or, without a Project, a label. */
export class GitHubBoard implements Board {
  private readonly project: Project | undefined;
  private readonly people: People;
  private readonly open: OpenIssues;
  private readonly writer: Writer;

  constructor(
    private readonly repo: Repo,
    private readonly clock: Clock,
    teamLogins: readonly string[],
  ) {
    this.project = repo.project && new Project(repo.api, repo.project);
    this.people = new People(repo, clock, teamLogins);
    this.open = new OpenIssues(repo, clock);
    this.writer = new Writer(repo, this.project);
  }

  async scan(): Promise<Snapshot> {
    const issues = (await this.readOpen()).map(({ issue }) => issue);
    const version = createHash('sha256');
    for (const issue of issues) version.update(JSON.stringify(issue));
    return { version: version.digest('hex'), issues, problems: [] };
  }

  async issue(number: number): Promise<Issue | undefined> {
    return (await this.fetch(number))?.issue;
  }

  /**
   * Children, the move, the comments, and last the closing. A replay skips what it finds, and once
   * a comment is there it never moves the issue again, wherever a person has put it since.
   */
  async apply(change: Change): Promise<Result> {
    const found = await this.fetch(change.issue);
    if (!found) return 'superseded';
    const { comments, children } = partsOf(change);
    const writtenAt = comments[0] && found.steps.get(comments[0].marker.step);
    if (!writtenAt && !(await this.advance(found, change, children))) return 'superseded';
    const time = utcStamp(this.clock.now());
    for (const comment of comments.filter(({ marker }) => !found.steps.has(marker.step))) {
      await this.writer.comment(change.issue, formatTeamComment(comment, time));
    }
    if (change.close && (!writtenAt || (await this.isLeftOpen(found, change, writtenAt)))) {
      await this.writer.close(change.issue);
    }
    return 'applied';
  }

  async create(issue: NewIssue): Promise<number> {
    checkNewIssue(issue);
    await this.project?.info();
    const number = await this.writer.file(issue);
    // The issue is filed; failing now would have it filed twice. Its first move adds the card.
    await this.giveCard(number).catch(() => undefined);
    return number;
  }

  async comment(number: number, text: string): Promise<void> {
    checkComment(text);
    if (!(await this.fetch(number))) throw noSuchIssue(number);
    await this.writer.comment(number, escapeText(text));
  }

  /** Puts each open issue on the Project, at the status of its label. Returns how many lacked that. */
  async addMissingCards(): Promise<number> {
    const options = (await this.project?.info())?.field?.options?.map(({ name }) => name) ?? [];
    const lacking = (await this.readOpen()).filter(({ issue: { status }, card }) =>
      status === undefined ? !card : !statusOn(card) && options.includes(status),
    );
    for (const { issue } of lacking) await this.giveCard(issue.number);
    return lacking.length;
  }

  /** Files the children and makes the move. False if a person got there first. */
  private async advance(
    found: GitHubIssue,
    change: Change,
    children: Marked<NewIssue>[],
  ): Promise<boolean> {
    if (!mayGoOn(found.issue, change)) return false;
    for (const { status } of [change, ...children])
      if (status) await this.project?.optionFor(status);
    await this.fileChildren(found, children);
    // GitHub has no compare-and-swap, so the last look is right before the move.
    const latest = children.length > 0 ? await this.fetch(change.issue) : found;
    if (!latest || !mayGoOn(latest.issue, change)) return false;
    const status = statusToSet(change, latest.issue.labels);
    if (status !== undefined) await this.writer.move(latest, status);
    return true;
  }

  /** Whether a change was cut short before it closed the issue, and no person has stepped in. */
  private async isLeftOpen(
    { raw, issue }: GitHubIssue,
    change: Change,
    writtenAt: string,
  ): Promise<boolean> {
    if (issue.state === 'closed' || !isAsExpected(issue, afterMove(change))) return false;
    const events = await fetchEvents(this.repo, raw);
    return !events.some(({ label, createdAt }) => !label && createdAt >= writtenAt);
  }

  private async fileChildren(
    { issue, steps }: GitHubIssue,
    children: Marked<NewIssue>[],
  ): Promise<void> {
    if (children.length === 0) return;
    const filed = new Map<string | undefined, number>();
    const changed = await listIssues(this.repo, [...steps.values()].at(-1) ?? issue.createdAt);
    for await (const raw of fetchIssues(
      this.repo,
      changed.filter(({ number }) => number > issue.number),
    )) {
      filed.set((await this.read(raw)).step, raw.number);
    }
    for (const child of children) {
      await this.giveCard(filed.get(child.marker.step) ?? (await this.writer.file(child)));
    }
  }

  private async giveCard(number: number): Promise<void> {
    const found = this.project && (await this.fetch(number));
    if (found) await this.writer.move(found, found.issue.status);
  }

  private async readOpen(): Promise<GitHubIssue[]> {
    await this.project?.info();
    const found: GitHubIssue[] = [];
    for (const raw of await this.open.current()) found.push(await this.read(raw));
    return found;
  }

  /** The Project is looked up first, so that a token without its scope is told just that. */
  private async fetch(number: number): Promise<GitHubIssue | undefined> {
    await this.project?.info();
    const raw = await fetchIssue(this.repo, number);
    this.open.remember(number, raw);
    return raw && this.read(raw);
  }

  private async read(raw: RawIssue): Promise<GitHubIssue> {
    return readIssue(raw, this.people, (await this.project?.info())?.id);
  }
}

/** The issue is as the change found it, or as an attempt that was cut short has left it. */
function mayGoOn(issue: Issue, change: Change): boolean {
  if (isAsExpected(issue, change)) return true;
  // A Project's automation may close an issue as soon as its card reaches `done`.
  const state = change.close && change.status !== undefined ? 'open' : issue.state;
  return isAsExpected({ ...issue, state }, afterMove(change));
}

function afterMove({ expected, status = expected.status }: Change): Pick<Change, 'expected'> {
  return { expected: { ...expected, status } };
}
