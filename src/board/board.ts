import { UserError } from '../support/errors.js';
import type { FindAttachments } from './attachments.js';
import type { Priority } from './priority.js';

/** What the team notes about a comment of its own, hidden in a marker. People cannot forge one. */
export type Note = Readonly<Record<string, unknown>>;

export interface Author {
  name: string;
  isBot: boolean;
  /** Has write permission on the board. Everyone on a file board does. */
  canWrite: boolean;
}

/** What the CLI and the console add to a verdict: the `requestId` that the person had before them. */
export interface Binding {
  request: string;
  via: 'cli' | 'console';
}

export interface Comment {
  author: Author;
  createdAt: string;
  /** Without its header and marker. */
  body: string;
  /** Present on the team's own comments, and on no others. */
  note?: Note;
  /** On a host, who has posted a comment of the team's. Its `author` is a role. */
  account?: Author;
  binding?: Binding;
  /** Someone other than its author has edited it, at any time. */
  isEditedByOther?: boolean;
}

export interface Issue {
  number: number;
  title: string;
  body: string;
  state: 'open' | 'closed';
  /** It is open because somebody has opened it again. Not every board can tell. */
  wasReopened?: true;
  /** What its labels say. `kindOf` tells what it is under a process. */
  kind?: string;
  /** From the `status/…` label, or the Project's Status field. */
  status?: string;
  /** From the `project/…` label. */
  project?: string;
  labels: string[];
  /** The labels, and what a file's keys such as `type`, or a host's type of issue, add to them. */
  kindLabels?: string[];
  /** From its own labels. */
  priority?: Priority;
  /** The issues that it waits for, by a line in its body or by GitHub's links. Rising, never empty. */
  dependsOn?: number[];
  /** Blockers that this board cannot follow, such as `acme/lib#3`. Never empty. */
  dependsOnElsewhere?: string[];
  /** For a stranger's issue: who labelled or assigned it into the intake. An edit empties it. */
  chosenBy?: Author[];
  parent?: number;
  assignee?: string;
  author: Author;
  createdAt: string;
  url?: string;
  /** Present if the scanner created the issue. */
  note?: Note;
  /** Oldest first. */
  comments: Comment[];
}

/** An open child that is skipped, or whose file cannot be read. Its parent is not finished. */
export interface LeftOutChild {
  number: number;
  /** Absent if not even that can be read, so that it may be any earlier issue's. */
  parent?: number;
  why: 'skipped' | 'unreadable';
}

export interface Snapshot {
  /** Differs whenever anything in the snapshot does. */
  version: string;
  /** The open issues that the intake chooses, by rising number. */
  issues: readonly Issue[];
  /**
   * What those depend on besides each other: issues that are closed, or outside the intake. A number
   * in neither list is missing. Nobody may have let their text in, so it is for no prompt.
   */
  blockers?: readonly Issue[];
  leftOut?: readonly LeftOutChild[];
  /** One line for each issue that could not be read, and for whatever else needs a person. */
  problems: readonly string[];
}

export interface NewIssue {
  kind: string;
  title: string;
  body: string;
  status?: string;
  project?: string;
  priority?: Priority;
  /** Besides those for its kind, status, project and priority. */
  labels?: string[];
  assignee?: string;
  /** Only for a child: the earlier children of its change that it depends on, by index. */
  after?: number[];
  /** A child's parent is always the issue of its change. */
  parent?: number;
  /** Only an issue that the team files keeps one. */
  note?: Note;
}

export interface TeamComment {
  role: string;
  emoji?: string;
  body: string;
  note?: Note;
}

/** One step of the team on one issue. It is plain JSON, so that it can be stored and replayed. */
export interface Change {
  /** Unique to the step. However often it is applied or cut short, it takes effect once. */
  id: string;
  issue: number;
  /** The open issue as the step saw it. If a person has changed that since, the person wins. */
  expected: { status?: string; contentHash: string };
  /** It only comments, and does so whatever a person has done, even on a closed issue. */
  isUnconditional?: boolean;
  comments: TeamComment[];
  children?: NewIssue[];
  status?: string;
  close?: boolean;
}

/** What a person changes on an issue. What is not named stays. */
export interface PersonEdit {
  status?: string;
  /** Closes it as not planned. */
  close?: boolean;
  reopen?: boolean;
  /** One more label, given as it is reopened. */
  label?: string | undefined;
  title?: string;
  /** The old dependency lines stay, unless this has its own. */
  body?: string;
  /** In place of every label that names a priority. */
  priority?: Priority;
  /** In place of all its dependencies, lines and links alike. An empty list removes them. */
  dependsOn?: number[];
}

/** Who last closed an issue, and when. */
export interface Closing {
  at: string;
  by: string;
}

/** A reply on an issue, and how to know it. */
export interface ReplyOn {
  issue: number;
  isIt: (comment: Comment) => boolean;
}

/** The commit that brought a reply to a board in git, as git has it. */
export interface Committer {
  commit: string;
  author: string;
  email: string;
  committer: string;
}

export interface Board {
  /** Where the issues are, such as `on GitHub`. */
  readonly place: string;
  /** The folder of the team repo that holds them, if one does. */
  readonly folder: string | undefined;
  /** A change is one commit at the team's home, and a scan never lags behind it. */
  readonly isAtomic: boolean;
  /** A person may write under a name of their choice. */
  readonly takesSignature: boolean;
  /** The name under which the person who runs the command writes. */
  login(): Promise<string>;
  /**
   * Cheap when nothing has changed. Throws a UserError if the board cannot be reached. A caller
   * that has just refreshed the home's clone passes its `head`, which spares a second look.
   */
  scan(head?: string): Promise<Snapshot>;
  /** Any one issue, open or closed, as it is now. */
  issue(number: number): Promise<Issue | undefined>;
  /** The issues that have it as their parent, open or closed, by rising number. */
  children(number: number): Promise<Issue[]>;
  /** Up to `limit` closed issues, whoever worked on them: those with the highest numbers. */
  closed(limit: number): Promise<Issue[]>;
  /** The closed issues that have changed from `since` on, of those that the team has worked on or would take. */
  closedSince(since: string): Promise<Issue[]>;
  /** Undefined if the board does not know. */
  closing(number: number): Promise<Closing | undefined>;
  /** Empty where the host itself vouches for a comment's author. */
  committers(replies: readonly ReplyOn[]): Promise<Map<ReplyOn, Committer>>;
  readonly attachments: FindAttachments;
  /** The team's way to write. If it throws, part may be written: apply the same change again. */
  apply(change: Change): Promise<'applied' | 'superseded'>;
  /** Files an issue as the person who runs the command. */
  create(issue: NewIssue): Promise<number>;
  /**
   * Files an issue as the team, unless one was filed under this `id`. A host has no compare-and-swap,
   * so there only one member may call it at a time, and `triedSince` says when the first try began.
   */
  fileOnce(id: string, issue: NewIssue, triedSince?: string): Promise<number>;
  /** Comments as the person who runs the command. `check` sees the issue just before, and may throw. */
  comment(number: number, text: string, check?: (issue: Issue) => void): Promise<void>;
  /** Moves, closes or edits an issue as the person who runs the command, as a browser would. */
  amend(number: number, edit: PersonEdit): Promise<void>;
}

/** When the last comment was written, if any of them is the team's. */
export function lastWorkedAt({ comments }: Issue): string | undefined {
  return comments.some(({ note }) => note) ? comments.at(-1)?.createdAt : undefined;
}

export function checkSignature(board: Board, person: string | undefined): void {
  if (person === undefined || board.takesSignature) return;
  throw new UserError(`You write ${board.place} as the token's owner. Leave out --as.`);
}

export function noSuchIssue(number: number): UserError {
  return new UserError(`There is no issue #${number}. See 'botminter board list'.`);
}
