import { UserError } from '../support/errors.js';

/** What the team notes about a comment of its own, hidden in a marker. People cannot forge one. */
export type Note = Readonly<Record<string, string | number | boolean>>;

export interface Author {
  name: string;
  isBot: boolean;
  /** Has write permission on the board. Everyone on a file board does. */
  canWrite: boolean;
}

export interface Comment {
  author: Author;
  createdAt: string;
  /** Without its header and marker. */
  body: string;
  /** Present on the team's own comments, and on no others. */
  note?: Note;
}

export interface Issue {
  number: number;
  title: string;
  body: string;
  state: 'open' | 'closed';
  /** From the `kind/…` label. */
  kind?: string;
  /** From the `status/…` label, or the Project's Status field. */
  status?: string;
  /** From the `project/…` label. */
  project?: string;
  labels: string[];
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

export interface Snapshot {
  /** Differs whenever anything in the snapshot does. */
  version: string;
  /** The open issues, by rising number. */
  issues: readonly Issue[];
  /** One line for each issue that could not be read. */
  problems: readonly string[];
}

export interface NewIssue {
  kind: string;
  title: string;
  body: string;
  status?: string;
  project?: string;
  /** A child's parent is always the issue of its change. */
  parent?: number;
  /** Only a child keeps one. */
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
  comments: TeamComment[];
  children?: NewIssue[];
  status?: string;
  close?: boolean;
}

export interface Board {
  /**
   * Cheap when nothing has changed. Throws a UserError if the board cannot be reached. A caller
   * that has just refreshed the home's clone passes its `head`, which spares a second look.
   */
  scan(head?: string): Promise<Snapshot>;
  /** Any one issue, open or closed, as it is now. */
  issue(number: number): Promise<Issue | undefined>;
  /** The team's way to write. If it throws, part may be written: apply the same change again. */
  apply(change: Change): Promise<'applied' | 'superseded'>;
  /** Files an issue as the person who runs the command. */
  create(issue: NewIssue): Promise<number>;
  /** Comments as the person who runs the command. */
  comment(number: number, text: string): Promise<void>;
}

export function noSuchIssue(number: number): UserError {
  return new UserError(`There is no issue #${number}. See 'botminter board list'.`);
}
