import { randomUUID } from 'node:crypto';
import { type Clock, utcStamp } from '../../support/clock.js';
import { UserError } from '../../support/errors.js';
import type { NewCommit } from '../../support/git/objects.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { decodeText, oneLine, truncate } from '../../support/text.js';
import {
  type Board,
  type Change,
  type Issue,
  type NewIssue,
  noSuchIssue,
  type Snapshot,
} from '../board.js';
import { isAsExpected, partsOf, statusToSet } from '../change.js';
import { checkComment, checkNewIssue } from '../limits.js';
import { ISSUES_DIR } from './board-file.js';
import { type IndexedFile, indexIssues, type IssueIndex, type Roster } from './issue-index.js';
import { readIssue } from './read-issue.js';
import { editIssue, formatIssue, type IssueEdit } from './write-issue.js';

interface FileBoardSetup {
  clock: Clock;
  clone: HomeClone;
  /** The name of whoever runs the command. */
  person: () => Promise<string>;
  roster: Roster;
}

/** Issues as Markdown files on the home's branch. Each write is one commit. */
export class FileBoard implements Board {
  private index: IssueIndex | undefined;

  constructor(private readonly setup: FileBoardSetup) {}

  async scan(head?: string): Promise<Snapshot> {
    return (await this.indexAt(head ?? (await this.setup.clone.refresh()))).snapshot;
  }

  async issue(number: number): Promise<Issue | undefined> {
    return fileOf(await this.indexAt(await this.setup.clone.refresh()), number)?.issue;
  }

  async apply(change: Change): Promise<'applied' | 'superseded'> {
    let result: 'applied' | 'superseded' = 'applied';
    await this.commit(async (index) => {
      const file = fileOf(index, change.issue);
      if (file && isApplied(change, file.issue, index)) return undefined;
      if (file && isAsExpected(file.issue, change)) return this.commitFor(change, file, index);
      result = 'superseded';
      return undefined;
    });
    return result;
  }

  async create(issue: NewIssue): Promise<number> {
    checkNewIssue(issue);
    const author = await this.setup.person();
    let number = 0;
    await this.commit((index) => {
      number = nextNumber(index);
      const text = formatIssue({ ...issue, number, author, created: this.now() });
      return Promise.resolve({
        message: `File #${number}: ${truncate(oneLine(issue.title), 60)}${uniqueTrailer()}`,
        files: new Map([[pathOf(number), text]]),
      });
    });
    return number;
  }

  async comment(number: number, body: string): Promise<void> {
    checkComment(body);
    const name = await this.setup.person();
    await this.commit(async (index) => {
      const file = fileOf(index, number);
      if (!file) throw noSuchIssue(number);
      const edited = await this.edit(file, { comments: [{ name, time: this.now(), body }] });
      return {
        message: `Comment on #${number}${uniqueTrailer()}`,
        files: new Map([[file.path, edited]]),
      };
    });
  }

  private async commitFor(
    change: Change,
    file: ReadableFile,
    index: IssueIndex,
  ): Promise<NewCommit> {
    const { comments, children } = partsOf(change);
    const { labels } = file.issue;
    const status = statusToSet(change, labels);
    const time = this.now();
    const edited = await this.edit(file, {
      comments: comments.map((comment) => ({ ...comment, name: comment.role, time })),
      move: status === undefined ? undefined : { labels, status },
      close: change.close,
    });
    const files = new Map<string, string | Buffer>([[file.path, edited]]);
    const author = comments[0]?.role ?? '';
    const first = nextNumber(index);
    children.forEach((child, offset) => {
      const number = first + offset;
      files.set(pathOf(number), formatIssue({ ...child, number, author, created: time }));
    });
    return { message: subjectOf(change), files };
  }

  /** Refuses an edit after which the file would not read as meant. */
  private async edit({ path, blob }: IndexedFile, edit: IssueEdit): Promise<Buffer> {
    const [bytes = Buffer.alloc(0)] = await this.setup.clone.objects.readAll([blob]);
    const edited = editIssue(bytes, edit);
    const { issue, problem } = readIssue(decodeText(edited), path, new Set());
    if (issue && (!edit.move || issue.status === edit.move.status)) return edited;
    const cause = issue ? `${path}: Write its labels as a plain list.` : problem;
    throw new UserError(`Cannot add to ${cause ?? path}`);
  }

  private async commit(plan: (index: IssueIndex) => Promise<NewCommit | undefined>): Promise<void> {
    await this.setup.clone.commit(async (head) => plan(await this.indexAt(head)));
  }

  private async indexAt(head: string): Promise<IssueIndex> {
    if (this.index?.head === head) return this.index;
    const { clone, roster } = this.setup;
    return (this.index = await indexIssues(clone.objects, roster, head, this.index));
  }

  private now(): string {
    return utcStamp(this.setup.clock.now());
  }
}

type ReadableFile = IndexedFile & { issue: Issue };

/** A file that cannot be read is no missing issue: a change to it must wait, not be dropped. */
function fileOf({ byNumber }: IssueIndex, number: number): ReadableFile | undefined {
  const file = byNumber.get(number);
  if (file && !file.issue)
    throw new UserError(`Cannot read issue #${number}: ${file.problem ?? ''}`);
  return file as ReadableFile | undefined;
}

function isApplied(change: Change, issue: Issue, { byPath }: IssueIndex): boolean {
  const { comments, children } = partsOf(change);
  const step = (comments[0] ?? children[0])?.marker.step;
  if (step) return [...byPath.values()].some(({ steps }) => steps.includes(step));
  return (
    issue.status === (change.status ?? change.expected.status) &&
    issue.state === (change.close ? 'closed' : 'open')
  );
}

function nextNumber({ byNumber }: IssueIndex): number {
  return [...byNumber.keys()].reduce((highest, number) => Math.max(highest, number), 0) + 1;
}

function pathOf(number: number): string {
  return `${ISSUES_DIR}/${number}.md`;
}

function subjectOf({ issue, status, close, expected }: Change): string {
  if (close) return `Close #${issue}`;
  const moves = status !== undefined && status !== expected.status;
  return moves ? `Move #${issue} to ${oneLine(status)}` : `Comment on #${issue}`;
}

/** Two equal commands in one second would otherwise make one commit, and one would be lost. */
function uniqueTrailer(): string {
  return `\n\nBoard-Change: ${randomUUID()}`;
}
