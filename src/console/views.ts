// What the page is sent. It reads this file too, so only types are here.
import type { Demo, DemoSide } from '../history/demo.js';
import type {
  Costs,
  Grouping,
  IssueHeading,
  IssueLog,
  RunLog,
  TeamLog,
} from '../inspect/log/shapes.js';

/** What the header shows on every page. */
export interface Frame {
  team: string;
  at: string;
  /** How many things need you. */
  count: number;
  problems: string[];
}

/** Something that goes no further without a person. */
export interface Need {
  kind: 'review' | 'question' | 'report' | 'error' | 'red-base' | 'stuck' | 'unstaffed';
  issue?: number | undefined;
  title: string;
  /** A sentence. */
  reason: string;
  /** In Markdown: the question, or what went wrong. */
  text?: string | undefined;
  /** The start of `text`. */
  gist?: string | undefined;
  since: string;
  /** Of the code under review, such as `4 files, +27 −1`. */
  size?: string | undefined;
  /** How many warnings a review's evidence has. */
  warnings?: number;
  /** Names a hat's question or report, so that a reply counts for no other. */
  question?: string | undefined;
  /** The one word that sends it on. */
  order?: 'Retry' | 'Start' | undefined;
}

export interface InboxView {
  /** Oldest first. */
  needs: Need[];
  /** Members that fell silent in the middle of a shift. */
  dead: string[];
  atWork: { member: string; hat: string; issue: number; since: string }[];
  hasMembers: boolean;
  lately: TeamLog;
  /** How many older happenings `lately` has no room for. */
  leftOut: number;
}

export interface Card {
  number: number;
  title: string;
  kind?: string | undefined;
  priority?: string | undefined;
  parent?: number | undefined;
  blockedBy: number[];
  worker?: { member: string; hat: string } | undefined;
  need?: Need['kind'] | undefined;
}

export interface Column {
  status: string;
  description?: string | undefined;
  isGate: boolean;
  /** The most urgent first. */
  cards: Card[];
}

export interface BoardView {
  columns: Column[];
  /** What a new issue can be. */
  choices: { kinds: string[]; kind?: string | undefined; projects: string[]; priorities: string[] };
}

export interface IssueView extends IssueLog, Omit<Card, 'need' | 'worker'> {
  body: string;
  project?: string | undefined;
  need?: Need | undefined;
  demos: DemoView[];
}

export interface DemoSideView extends Omit<DemoSide, 'pictures'> {
  /** `path` is relative to the page. */
  pictures: { name: string; path: string }[];
}

export interface DemoView extends Pick<Demo, 'script' | 'isAlike' | 'problems'> {
  issue: number;
  from: string;
  before?: DemoSideView | undefined;
  after?: DemoSideView | undefined;
}

export interface ReviewView extends IssueHeading {
  body: string;
  /** Missing while nobody is asked for a verdict. */
  request?: ReviewRequest | undefined;
}

/** A hat's own words, in Markdown. */
export interface Report {
  from: string;
  text: string;
  /** Set if it is a child's. */
  issue?: number | undefined;
}

export interface ReviewRequest {
  /** A verdict names it, and counts for no other. */
  id: string;
  at: string;
  question: string;
  /** What an approval does. */
  effect: 'merges' | 'moves-on' | 'lets-in';
  commit?: string | undefined;
  pullUrl?: string | undefined;
  /** In Markdown, and found by code. */
  warnings: string[];
  notes: string[];
  facts: string;
  size?: string | undefined;
  /** What those who wrote the code say that they have not done. */
  caveats: Report[];
  demos: DemoView[];
  report?: Report | undefined;
  /** Those of the hats that made it and that reviewed it, and the last of each child. */
  otherReports: Report[];
  /** What people wrote on the issue, verdicts aside. */
  remarks: { by: string; text: string }[];
  /** What the reader said last time. */
  feedback?: string | undefined;
  hasChanges: boolean;
  /** A verdict that the team has not acted on yet. */
  answer?: { by: string; outcome: 'approved' | 'rejected' } | undefined;
}

export interface DiffLine {
  sign: '+' | '-' | ' ';
  text: string;
  before?: number;
  after?: number;
}

export interface FileDiff {
  path: string;
  from?: string | undefined;
  added?: number | undefined;
  removed?: number | undefined;
  /** Such as `new` or `binary`. */
  marks: string[];
  hunks: { heading: string; lines: DiffLine[] }[];
  isTooLarge?: boolean;
  /** A secret in it is shown as `***`. */
  isMasked?: boolean;
}

export interface Diff {
  files: FileDiff[];
  /** How many more files there are than are listed. */
  leftOut: number;
}

export interface ChangesView {
  /** The request that these are the changes of. */
  request?: string | undefined;
  /** The work has changed since that request, so the team will ask again. */
  isOutdated: boolean;
  documents: { path: string; text: string; isMasked: boolean }[];
  all: Diff;
  /** Since the last look, if there was one. A string says why that cannot be shown. */
  since?: Diff | string | undefined;
}

export interface MemberView {
  member: string;
  role: string;
  state: string;
  isPaused: boolean;
  slots: number;
  jobs: { hat: string; issue: number; since: string }[];
  hat?: string | undefined;
  since?: string | undefined;
  host?: string | undefined;
  lastScan?: string | undefined;
  isConfined?: boolean | undefined;
  sandboxProblem?: string | undefined;
  /** Missing if no run of today has a known cost. */
  todayUsd?: number | undefined;
  /** The longest gap between scans in each stretch of its poll log. */
  gaps: { at: number; ms: number }[];
}

interface TeamView {
  members: MemberView[];
  /** Missing if the board cannot be read. */
  costs?: Record<Grouping, Costs> | undefined;
}

/** Each view by the first part of its path: `issue/12` is an IssueView. */
export interface Views {
  frame: Frame;
  inbox: InboxView;
  board: BoardView;
  issue: IssueView;
  review: ReviewView;
  changes: ChangesView;
  run: RunLog;
  team: TeamView;
}
