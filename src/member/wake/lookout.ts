import { dirname, join } from 'node:path';
import { hasUnreadMessages } from '../../human/telegram/probe.js';
import { historyOf } from '../../history/history.js';
import { asidesOn } from '../../process/asides.js';
import { heldUpMerge } from '../../process/merge.js';
import type { Next } from '../../process/next.js';
import type { Process } from '../../process/process.js';
import { teachingsOn } from '../../process/teaching.js';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { HomeClone } from '../../support/git/home-clone.js';
import { own } from '../../support/own.js';
import { openBoard } from '../../team/open-board.js';
import { problemLines, TeamReader, type TeamState } from '../../team/team-state.js';
import type { Checkout } from '../../team/team.js';
import { boardDigest } from '../board-report.js';
import { readClaims } from '../../job/claim-record.js';
import { Projects } from '../../project/projects.js';
import { LabelledPulls } from '../labelled-pulls.js';
import { readSchedules } from '../schedules/outlook.js';
import { Planner } from '../../job/planner.js';
import { Revisions } from '../../job/revisions.js';
import type { DueWork, Prospect } from './choose.js';
import { type Candidate, readRoster } from './roster.js';

const NAME = 'wake';

/** Scans as a member would, with no model and no write, and says what is due. */
export async function lookOut(ctx: Context, team: Checkout): Promise<Prospect> {
  const clone = await HomeClone.open(ctx, team);
  // A project is fetched here only if a gate needs its commits.
  const scratchDir = join(dirname(clone.git.dir), NAME);
  // In this order, a member that ends meanwhile is seen as running, and looks for itself.
  const roster = await readRoster(ctx, clone, await clone.refresh());
  const claims = await readClaims(clone);
  const state = await new TeamReader(clone).read(await clone.refresh());
  for (const line of problemLines(state)) ctx.report.warn(line);

  const isRunning = (member: string): boolean =>
    roster.some(({ name, isRunning }) => name === member && isRunning);
  const busy = new Map<string, number>();
  for (const { member, hat } of claims) {
    if (hat !== undefined && isRunning(member)) busy.set(member, (busy.get(member) ?? 0) + 1);
  }
  const left = claims
    .filter(({ member }) => !isRunning(member))
    .map(({ id, issue, member }) => ({
      ...{ key: id, owner: member, isRetry: true },
      what: `#${issue} was left unfinished by ${member}`,
    }));
  const { process } = state;
  const claimed = new Set(claims.map(({ issue }) => issue));
  const onBoard = process
    ? await dueInProcess(ctx, clone, { ...state, process }, { claimed, scratchDir })
    : await dueReports(ctx, clone, state, roster);
  const scheduled = process ? await dueOnSchedule(ctx, clone, { ...state, process }) : [];
  return { roster, busy, work: [...left, ...onBoard, ...scheduled, ...dueInLoops(roster)] };
}

/** A new schedule counts from when a member sees it, so one is woken for that too. */
async function dueOnSchedule(
  ctx: Context,
  clone: HomeClone,
  { teamConfig, process }: TeamState & { process: Process },
): Promise<DueWork[]> {
  const all = await readSchedules(clone, teamConfig, ctx.clock.now());
  return all.flatMap(({ name, state, next, member }) => {
    if (state === 'waiting') return [];
    const kind = own(teamConfig.schedules, name)?.kind ?? process.default_kind;
    return {
      key: `schedule ${name} ${state} ${String(next)}`,
      what: `the schedule ${name} is ${state}`,
      nextHat: own(process.statuses, own(process.kinds, kind))?.hat,
      ...(member !== undefined && { owner: member, isRetry: true }),
    };
  });
}

/** A message on Telegram starts no workflow, so a wake asks for them. */
export async function dueMessages(ctx: Context, roster: Candidate[]): Promise<DueWork[]> {
  const listeners = roster.filter(({ listens }) => listens);
  const [first] = listeners;
  if (!first || listeners.some(({ isRunning }) => isRunning)) return [];
  const due = { key: 'telegram', what: 'a message waits on Telegram', owner: first.name };
  return (await hasUnreadMessages(ctx)) ? [due] : [];
}

async function dueInProcess(
  ctx: Context,
  clone: HomeClone,
  { head, teamConfig, process }: TeamState & { process: Process },
  { claimed, scratchDir }: { claimed: Set<number>; scratchDir: string },
): Promise<DueWork[]> {
  const setup = {
    ...{ ctx, clone, teamConfig, process, config: { cli: {} } },
    ...{ member: NAME, workspaceDir: scratchDir, board: openBoard(ctx, clone, teamConfig) },
  };
  const projects = new Projects(setup);
  const [planner, revisions] = [new Planner(setup), new Revisions(setup, projects)];
  const board = await planner.look(head);
  const agenda = planner.agenda(board).filter(({ issue }) => !claimed.has(issue.number));
  await revisions.begin(
    head,
    agenda.filter((next) => next.type === 'review'),
  );
  const labelled = await new LabelledPulls(setup, projects).due();
  const work: DueWork[] = labelled.map((url) => ({ key: url, what: `${url} is to be reviewed` }));
  for (const issue of board.view.snapshot.issues) {
    for (const { id } of teachingsOn(issue, teamConfig.approvers))
      work.push({ key: id, what: `#${issue.number} has a lesson to keep` });
    for (const { id } of asidesOn(issue, teamConfig.approvers))
      work.push({ key: id, what: `#${issue.number} has a comment to answer` });
  }
  for (const planned of agenda) {
    try {
      const next =
        planned.type === 'review' ? await revisions.previewFromCache(board, planned) : planned;
      work.push(...describe(process, next));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // The member may have a token or a network that this has not. If not, its run says so.
      const about = `#${planned.issue.number}`;
      ctx.report.warn(`${about}: ${error.message}`);
      work.push({ key: about, what: `${about} cannot be looked at from here`, isRetry: true });
    }
  }
  return work;
}

function describe(process: Process, next: Next): DueWork[] {
  const about = `#${next.issue.number}`;
  const key = `${about} ${next.type} ${historyOf(next.issue).length}`;
  switch (next.type) {
    case 'job':
      return [{ key: `${key} ${next.id}`, what: `${about} needs ${next.hat}`, job: next }];
    case 'step': {
      const nextHat = own(process.statuses, next.change.status)?.hat;
      return [{ key: `${key} ${next.change.id}`, what: next.summary, nextHat }];
    }
    case 'merge':
      return [{ key, what: `${about} is to be merged`, isRetry: !!heldUpMerge(next.issue) }];
    case 'base-check':
      return [{ key, what: `${about} waits for its base to pass the checks`, isRetry: true }];
    default:
      return [];
  }
}

/** Without a process, a member's work is to report a board that has changed. */
async function dueReports(
  ctx: Context,
  clone: HomeClone,
  { head, teamConfig }: TeamState,
  roster: Candidate[],
): Promise<DueWork[]> {
  const digest = boardDigest((await openBoard(ctx, clone, teamConfig).scan(head)).issues);
  return roster
    .filter(({ scans, lastReport }) => scans && lastReport !== digest)
    .map(({ name }) => ({ key: `${name} ${digest}`, what: 'the board has changed', owner: name }));
}

function dueInLoops(roster: Candidate[]): DueWork[] {
  return roster
    .filter(({ scans, hasEvents, hasCompleted }) => (scans ? hasEvents : !hasCompleted))
    .filter(({ isSpent }) => !isSpent)
    .map(({ name }) => ({ key: name, what: 'its loop may have work', owner: name, isRetry: true }));
}
