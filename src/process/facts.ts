// What a member looks up about an issue's work. No model has a hand in any of it.
import type { Issue } from '../board/board.js';
import type { CommitSummary, FileChange, Flag } from '../history/evidence.js';
import type { ProofFacts } from '../history/proof.js';
import type { Heard } from '../history/step.js';
import type { CiJob, PullReply, PullRequest } from '../hosts/forge.js';

/** An issue's pull request, and what has been said there. */
export interface Pull extends PullRequest {
  replies: PullReply[];
}

export interface CiJobFacts extends CiJob {
  /** It fails on the base branch too. */
  failsOnBase?: boolean;
  /** Why its failure sends nothing back: the branch requires other checks, a hat has nothing to read, or no commit can mend it. */
  leftToPerson?: 'optional' | 'no-log' | 'title';
  /** The lines of its log that say what failed. */
  log?: string;
}

/** The CI of one commit. */
export interface Ci {
  jobs: CiJobFacts[];
  /** The checks that the branch's rules require, and that have not reported. */
  missing: string[];
  /** Those of them whose workflow does not run on this change. */
  excluded?: string[];
  /** Some job should start, by the project's files or rules. */
  isExpected: boolean;
  unread?: string | undefined;
  hasReadActions?: boolean | undefined;
  /** A workflow should run on this change, and none has started. */
  lacksWorkflows?: boolean | undefined;
  /** When it was read, in milliseconds. */
  at: number;
}

export interface CodeFacts {
  commit: string;
  branch?: string | undefined;
  files: FileChange[];
  flags: Flag[];
  /** The commits that a merge would add, and that none of the issue's hats made. */
  foreign: (CommitSummary & { isAfterLastHat: boolean })[];
  /** A confined hat made each of those commits, but for merges. */
  isMadeConfined: boolean;
  /** The project's checks, and how they ended on this very tree, if they ran on it. */
  checks: string[];
  result: 'passed' | { cause: string } | undefined;
  proof?: ProofFacts;
  /** The files in which it conflicts with its base. */
  conflicts: string[];
  /** What could not be looked into, as sentences. */
  gaps: string[];
}

/** What the evidence is made from. */
export interface WorkFacts {
  code?: CodeFacts | undefined;
  /** What has changed since the human last looked, without what came from the base. */
  since?: FileChange[] | undefined;
  /** The documents under review: each with a link, or else its text. */
  documents: { path: string; url?: string; text?: string }[];
  children: Issue[];
  /** How many threads on the pull request are unresolved. */
  openThreads?: number | undefined;
}

/** An unresolved thread, as a hat gets it. */
export interface OpenThread {
  id: string;
  /** Its place, its hunk, and what trusted people and the team said. */
  text: string;
  /** The team has not had the last word. */
  isOwed: boolean;
}

/** What a hat is told of its issue's pull request. */
export interface PullFeedback {
  threads: OpenThread[];
  /** How many more threads there are than a prompt has room for. */
  leftOut: number;
  comments: string;
  /** The comments that its prompt stresses. */
  steers?: PullReply[];
  /** How far the replies were read. */
  heard: Heard;
  /** This hat deals with the feedback, where others only review. */
  isAddressee: boolean;
}
