import type { Board, Closing, Issue } from '../../board/board.js';
import { requireIssue } from '../../operator/commands.js';
import { readClaims } from '../../job/claim-record.js';
import { maskedIssue } from '../../workspace/team-mask.js';
import { historyOf } from '../../history/history.js';
import { isMerge, type Reversal, revertedIssues } from '../../history/reverts.js';
import { DONE } from '../../process/process.js';
import type { RunRecord } from '../../history/run-record.js';
import { utcStamp } from '../../support/clock.js';
import { parseDuration } from '../../support/duration.js';
import { UsageError } from '../../support/errors.js';
import type { Mask } from '../../support/mask.js';
import type { Look, TeamSource } from '../team-source.js';
import { type FoundRun, RunArchive } from './run-archive.js';
import type { Happening, IssueHeading, IssueLog, TeamLog } from './shapes.js';
import { notedRuns, runHappening, timelineOf } from './timeline.js';
import { spendOf } from './wording.js';

const DAY_MS = 24 * 60 * 60_000;
// A hat's comment is written when it ends, which may be on the day after its record was filed.
const LONGEST_RUN_MS = DAY_MS;

/** What the team has done in a period, before it is summed up. */
export interface Period {
  since: string;
  issues: Issue[];
  reverted: Map<number, Reversal[]>;
  /** From the archive. Some began before the period. */
  found: FoundRun[];
  problems: string[];
}

/** `--since` takes a duration back from now, or a day in UTC. */
export function parseSince(text: string, now: number): string {
  if (!/^\d{4}-/.test(text)) return utcStamp(Math.max(0, now - parseDuration(text, '--since')));
  const time = /^\d{4}-\d\d-\d\d(?:T[\d:]+Z)?$/.test(text) ? Date.parse(text) : NaN;
  if (!Number.isNaN(time) && utcStamp(time).startsWith(text.slice(0, 10))) return utcStamp(time);
  throw new UsageError(`--since: '${text}' is no date. Write it like 2026-03-01, or like 7d.`);
}

export function daysAgo(now: number, days: number): string {
  return utcStamp(now - days * DAY_MS);
}

export async function readPeriod(source: TeamSource, since: string, look?: Look): Promise<Period> {
  const seen = look ?? (await source.look());
  const earliest = utcStamp(Math.max(0, Date.parse(since) - LONGEST_RUN_MS));
  const [mask, issues, found] = await Promise.all([
    source.mask(),
    source.issuesSince(seen, since),
    RunArchive.open(source).then((archive) => archive.records({ since: earliest })),
  ]);
  const withRuns = new Set(runsSince(found, since).map(({ issue }) => issue));
  // To mask the whole of a large board would take longer than all the rest.
  const active = issues.filter(
    (issue) =>
      withRuns.has(issue.number) ||
      [issue, ...issue.comments].some(({ createdAt }) => createdAt >= since),
  );
  return {
    since,
    issues: active.map((issue) => maskedIssue(issue, mask)),
    reverted: revertedIssues(issues),
    found,
    problems: [...seen.problems, ...seen.snapshot.problems].map(mask.text),
  };
}

function runsSince(runs: FoundRun[], since: string): FoundRun[] {
  return runs.filter((run) => run.isRunning === true || (run.end ?? run.start) >= since);
}

export function teamLog({ since, issues, reverted, found, problems }: Period): TeamLog {
  const byIssue = new Map<number | undefined, FoundRun[]>();
  for (const run of runsSince(found, since)) {
    byIssue.set(run.issue, [...(byIssue.get(run.issue) ?? []), run]);
  }
  const titles: TeamLog['titles'] = {};
  const all = issues.flatMap((issue) => {
    const runs = byIssue.get(issue.number) ?? [];
    byIssue.delete(issue.number);
    const last = issue.comments.at(-1)?.createdAt ?? issue.createdAt;
    if (last < since && runs.length === 0) return [];
    titles[issue.number] = issue.title;
    return timelineOf(issue, runs, since);
  });
  all.push(...[...byIssue.values()].flat().map(runHappening));
  for (const [number, reversals] of reverted) {
    const recent = reversals.filter(({ at }) => at >= since);
    all.push(...revertHappenings(number, recent));
    const title = issues.find((issue) => issue.number === number)?.title;
    if (recent.length > 0 && title !== undefined) titles[number] = title;
  }
  const happenings = all
    .filter(matters)
    .map((happening) => ({ ...happening, text: undefined }))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const those = (wanted: Happening['kind']): number[] => [
    ...new Set(happenings.flatMap(({ kind, issue }) => (kind === wanted && issue) || [])),
  ];
  const spend = spendOf(all.flatMap(({ runs }) => runs));
  return {
    since,
    spend,
    merged: those('merge'),
    reverted: those('reverted'),
    happenings,
    titles,
    problems,
  };
}

/** The scanner's bookkeeping and the checks that passed are only for an issue's own timeline. */
function matters({ kind, tone }: Happening): boolean {
  return (kind !== 'step' && kind !== 'check') || tone === 'bad';
}

export async function readIssueLog(source: TeamSource, number: number): Promise<IssueLog> {
  const session = await source.session();
  const [issue, found, claims] = await Promise.all([
    requireIssue(session, number),
    RunArchive.open(source).then((archive) => archive.records({ issue: number })),
    readClaims(source.clone),
  ]);
  const children = await session.board.children(number);
  const closing = await closingOf(session.board, issue);
  const reversals = await reversalsOf(source, issue);
  const job = claims.find((claim) => claim.issue === number);
  const mask = await source.mask();
  const problems = session.problems.map(mask.text);
  return { ...issueLog(issue, mask, { found, children, job, closing, reversals }), problems };
}

/** The issue's merges that are undone. For one that has merged nothing, the board is not asked. */
export async function reversalsOf(
  source: TeamSource,
  issue: Issue,
  look?: Look,
): Promise<Reversal[]> {
  const since = historyOf(issue).find(isMerge)?.comment.createdAt;
  if (since === undefined) return [];
  const others = await source.issuesSince(look ?? (await source.look()), since);
  return revertedIssues([...others, issue]).get(issue.number) ?? [];
}

/** One revert may undo several merges. */
function revertHappenings(issue: number, reversals: Reversal[]): Happening[] {
  return [...new Map(reversals.map(({ by, at }) => [by, at]))].map(([by, at]) => ({
    ...{ at, issue, kind: 'reverted', who: `#${by}` },
    ...{ what: 'reverted it', tone: 'bad', runs: [] },
  }));
}

/** Undefined where the team has closed it, as its last step tells of that. */
export async function closingOf(board: Board, issue: Issue): Promise<Closing | undefined> {
  const isUntold = issue.state === 'closed' && historyOf(issue).at(-1)?.to !== DONE;
  return isUntold ? board.closing(issue.number) : undefined;
}

interface IssueContext {
  closing: Closing | undefined;
  reversals: Reversal[];
  found: FoundRun[];
  children: Issue[];
  /** A hat that is at work on it, on any machine. */
  job: { member: string; hat?: string | undefined; since: string } | undefined;
}

export function issueLog(
  read: Issue,
  mask: Mask,
  { found, job, closing, reversals, ...context }: IssueContext,
): IssueLog {
  const issue = maskedIssue(read, mask);
  const children = context.children.map((child) => maskedIssue(child, mask));
  const happenings = timelineOf(issue, found);
  const untold = revertHappenings(issue.number, reversals);
  if (closing) {
    const { at, by: who } = closing;
    const what = 'closed it';
    untold.push({ at, issue: issue.number, who, kind: 'closed', what, tone: 'plain', runs: [] });
  }
  for (const happening of untold) {
    const place = happenings.findLastIndex(({ at }) => at <= happening.at) + 1 || happenings.length;
    happenings.splice(place, 0, happening);
  }
  const lastMerge = historyOf(issue).findLast(isMerge);
  if (job?.hat && !happenings.some(({ tone }) => tone === 'running')) {
    const common = { at: job.since, issue: issue.number, who: job.hat, member: job.member };
    happenings.push({ ...common, kind: 'hat', what: 'has claimed it', tone: 'running', runs: [] });
  }
  return {
    ...headingOf(issue),
    revertedBy: reversals.find(({ step }) => step === lastMerge?.n)?.by,
    spend: spendOf(happenings.flatMap(({ runs }) => runs)),
    happenings,
    children: children.map((child) => ({ ...headingOf(child), spend: spendOf(runsOn(child)) })),
    problems: [],
  };
}

/** The runs that an issue's comments have kept. */
export function runsOn(issue: Issue): RunRecord[] {
  return historyOf(issue).flatMap((entry) => notedRuns(issue, entry));
}

export function headingOf({ number, title, state, status, url }: Issue): IssueHeading {
  return { number, title, state, status, url };
}
