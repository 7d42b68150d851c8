import { randomUUID } from 'node:crypto';
import { type Clock, utcStamp } from '../../support/clock.js';
import { UserError } from '../../support/errors.js';
import type { Author, NewCommit } from '../../support/git/objects.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { decodeText, oneLine, truncate } from '../../support/text.js';
import {
  type Board,
  type Change,
  type Closing,
  type Committer,
  type ReplyOn,
  type Issue,
  type NewIssue,
  noSuchIssue,
  type PersonEdit,
  type Snapshot,
} from '../board.js';
import { childToFile, editedBody, isAsExpected, partsOf, statusToSet } from '../change.js';
import type { Intake } from '../intake.js';
import { checkComment, checkEdit, checkNewIssue } from '../limits.js';
import type { FindAttachments } from '../attachments.js';
import { filesInRepo } from './attachments.js';
import { type Marker, signature } from '../markup.js';
import { ISSUES_DIR } from './board-file.js';
import { IssueFiles, type OpenedFile } from './issue-files.js';
import { findCommitters } from './committers.js';
import { indexIssues, type Roster } from './issue-index.js';
import { readIssue } from './read-issue.js';
import { DEPENDENCY_KEYS } from './schemas.js';
import { loadIndex, storeIndex } from './stored-index.js';
import { highestEverUsed, lastIssueTrailer } from './used-numbers.js';
import { editIssue, formatIssue, type IssueEdit } from './write-issue.js';

/** A commit's author is git's user, who may have signed as somebody else. */
const CLOSED_BY = 'Closed-By';

interface FileBoardSetup {
  clock: Clock;
  clone: HomeClone;
  /** The name of whoever runs the command. */
  person: () => Promise<string>;
  /** Of the team's commits. */
  author?: Author | undefined;
  roster: Roster;
  intake: Intake;
}

/** Issues as Markdown files on the home's branch. Each write is one commit. */
export class FileBoard implements Board {
  readonly place = `in ${ISSUES_DIR}/`;
  readonly folder = ISSUES_DIR;
  readonly isAtomic = true;
  readonly takesSignature = true;
  private last: { head: string; state: IssueFiles } | undefined;

  constructor(private readonly setup: FileBoardSetup) {}

  async scan(head?: string): Promise<Snapshot> {
    return (await this.stateAt(head)).snapshot();
  }

  async issue(number: number): Promise<Issue | undefined> {
    return (await this.stateAt()).issue(number);
  }

  async children(number: number): Promise<Issue[]> {
    return (await this.stateAt()).children(number);
  }

  async closed(limit: number): Promise<Issue[]> {
    return (await this.stateAt()).closed(limit);
  }

  async closedSince(since: string): Promise<Issue[]> {
    const { clone } = this.setup;
    const head = await clone.refresh();
    const age = `--max-age=${Math.floor(Date.parse(since) / 1000) || 0}`;
    const flags = ['-z', '--format=', '--name-only', '--no-renames', '--diff-filter=M', age];
    const edited = await clone.git.run(['log', ...flags, head, '--', ISSUES_DIR]);
    return (await this.stateAt(head)).closedSince(since, new Set(edited.split('\0')));
  }

  /** A file keeps no time of its closing, but its history does. */
  async closing(number: number): Promise<Closing | undefined> {
    const { clone } = this.setup;
    const head = await clone.refresh();
    const file = await (await this.stateAt(head)).open(number);
    if (file?.issue.state !== 'closed') return undefined;
    const args = [
      'log',
      '-1',
      `--format=%at %(trailers:key=${CLOSED_BY},valueonly)%an`,
      '--no-patch',
      '--text',
      '-G^state *:',
      head,
      '--',
      file.path,
    ];
    const [, seconds, by] = /^(\d+) (.+)/.exec(await clone.git.run(args)) ?? [];
    return by === undefined ? undefined : { at: utcStamp(Number(seconds) * 1000), by };
  }

  async committers(replies: readonly ReplyOn[]): Promise<Map<ReplyOn, Committer>> {
    const { clone } = this.setup;
    return findCommitters(clone, await clone.refresh(), replies);
  }

  readonly attachments: FindAttachments = (links) => filesInRepo(this.setup.clone, links);

  async apply(change: Change): Promise<'applied' | 'superseded'> {
    let result: 'applied' | 'superseded' = 'applied';
    await this.setup.clone.commit(async (head) => {
      const state = await this.stateAt(head);
      const file = await state.open(change.issue);
      if (file && isApplied(change, file, state)) return undefined;
      const isDue = file && isAsExpected(file.issue, change) && state.isChosen(file.issue);
      if (file && (isDue || change.isUnconditional)) {
        return { ...(await this.commitFor(change, file, head)), author: this.setup.author };
      }
      result = 'superseded';
      return undefined;
    });
    return result;
  }

  async create(issue: NewIssue): Promise<number> {
    return this.file(issue, await this.setup.person());
  }

  fileOnce(id: string, issue: NewIssue): Promise<number> {
    return this.file(issue, 'scanner', { step: id, status: issue.status, note: issue.note });
  }

  async comment(number: number, body: string, check?: (issue: Issue) => void): Promise<void> {
    checkComment(body);
    const name = await this.setup.person();
    await this.editAsPerson(number, `Comment on #${number}`, (issue) => {
      check?.(issue);
      return { comments: [{ name, time: this.now(), body }] };
    });
  }

  async login(): Promise<string> {
    return signature(await this.setup.person());
  }

  async amend(number: number, edit: PersonEdit): Promise<void> {
    checkEdit(edit);
    const { status, close, reopen, priority, dependsOn } = edit;
    const move = status !== undefined && `Move #${number} to ${oneLine(status)}`;
    const closer = close ? `\n${CLOSED_BY}: ${signature(await this.setup.person())}` : '';
    await this.editAsPerson(
      number,
      move || `${close ? 'Close' : reopen ? 'Reopen' : 'Edit'} #${number}`,
      (issue) => ({
        ...edit,
        body: editedBody(issue, edit),
        without: [...(priority ? ['priority'] : []), ...(dependsOn ? DEPENDENCY_KEYS : [])],
      }),
      closer,
    );
  }

  /** With a marker it is the team's, and is filed only once. */
  private async file(issue: NewIssue, author: string, marker?: Marker): Promise<number> {
    checkNewIssue(issue);
    let number = 0;
    await this.setup.clone.commit(async (head) => {
      const filed = marker && (await this.stateAt(head)).issueFiledBy(marker.step);
      number = filed ?? (await this.nextNumber(head));
      if (filed !== undefined) return undefined;
      const text = formatIssue({ ...issue, number, author, marker, created: this.now() });
      const subject = `File #${number}: ${truncate(oneLine(issue.title), 60)}`;
      return {
        message: `${subject}${uniqueTrailer()}\n${lastIssueTrailer(number)}`,
        files: new Map([[pathOf(number), text]]),
        author: marker && this.setup.author,
      };
    });
    return number;
  }

  private async editAsPerson(
    number: number,
    subject: string,
    editFor: (issue: Issue) => IssueEdit,
    trailer = '',
  ): Promise<void> {
    await this.setup.clone.commit(async (head) => {
      const file = await (await this.stateAt(head)).open(number);
      if (!file) throw noSuchIssue(number);
      const bytes = edited(file, editFor(file.issue));
      if (bytes.equals(file.bytes)) return undefined;
      return { message: subject + uniqueTrailer() + trailer, files: new Map([[file.path, bytes]]) };
    });
  }

  private async commitFor(change: Change, file: OpenedFile, head: string): Promise<NewCommit> {
    const { comments, children } = partsOf(change);
    const time = this.now();
    const bytes = edited(file, {
      comments: comments.map((comment) => ({ ...comment, name: comment.role, time })),
      status: statusToSet(change, file.issue.labels),
      close: change.close,
    });
    const files = new Map<string, string | Buffer>([[file.path, bytes]]);
    if (children.length === 0) return { message: subjectOf(change), files };

    const author = comments[0]?.role ?? '';
    const first = await this.nextNumber(head);
    const numbers: number[] = [];
    for (const child of children) {
      const number = first + numbers.length;
      const text = formatIssue({ ...childToFile(child, numbers), number, author, created: time });
      files.set(pathOf(number), text);
      numbers.push(number);
    }
    return { message: `${subjectOf(change)}\n\n${lastIssueTrailer(Math.max(...numbers))}`, files };
  }

  private async nextNumber(head: string): Promise<number> {
    const { highestNumber } = await this.stateAt(head);
    return (await highestEverUsed(this.setup.clone, head, highestNumber)) + 1;
  }

  /** Without a commit, the home is asked for its newest. */
  private async stateAt(commit?: string): Promise<IssueFiles> {
    const head = commit ?? (await this.setup.clone.refresh());
    const { last } = this;
    if (last?.head === head) return last.state;
    const { clone, roster, intake } = this.setup;
    const previous = last?.state.index ?? (await loadIndex(clone));
    const isStored = !last && previous?.head === head;
    const index = isStored ? previous : await indexIssues(clone.objects, roster, head, previous);
    // Once for each process: a member that stored it at every step would write it all each time.
    if (!last && !isStored) await storeIndex(clone, index);
    const isSame = last?.state.index.version === index.version;
    const state = isSame ? last.state : new IssueFiles(clone.objects, index, intake);
    this.last = { head, state };
    return state;
  }

  private now(): string {
    return utcStamp(this.setup.clock.now());
  }
}

/** Refuses an edit after which the file would not read as meant. */
function edited({ path, bytes }: OpenedFile, edit: IssueEdit): Buffer {
  const result = editIssue(bytes, edit);
  const { issue, problems } = readIssue(decodeText(result), path, new Set());
  if (!issue) throw new UserError(`Cannot add to ${problems[0] ?? path}`);
  const { status = issue.status, priority = issue.priority, title = issue.title } = edit;
  if (issue.status !== status || issue.priority !== priority) {
    throw new UserError(`Cannot add to ${path}: Write its labels as a plain list.`);
  }
  const state = edit.close ? 'closed' : edit.reopen ? 'open' : issue.state;
  if (issue.title === oneLine(title) && issue.state === state) return result;
  throw new UserError(`Cannot edit ${path}: Write its front matter as lines of 'key: value'.`);
}

function isApplied(change: Change, { issue, steps }: OpenedFile, state: IssueFiles): boolean {
  const { comments, children } = partsOf(change);
  if (comments[0]) return steps.includes(comments[0].marker.step);
  if (children[0]) return state.issueFiledBy(children[0].marker.step) !== undefined;
  return (
    issue.status === (change.status ?? change.expected.status) &&
    issue.state === (change.close ? 'closed' : 'open')
  );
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
