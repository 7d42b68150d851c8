import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { Issue } from '../board/board.js';
import { type ClaimRecord, readClaims } from '../job/claim-record.js';
import { kindOf } from '../process/process.js';
import { HAND_BACK, TAKE_OVER } from '../process/reply/orders.js';
import { takenIn, takenOver } from '../process/taken.js';
import { coveringParent, projectOf, routeHas, type View } from '../process/view.js';
import { newBranch, targetOf, type Tip } from '../project/branches.js';
import type { ProjectRepo } from '../project/project-repo.js';
import { systemClock } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { userPath } from '../support/files.js';
import { StateFile } from '../support/state-file.js';
import { listed, oneLine } from '../support/text.js';
import { TEAM_OF_CLONE } from '../team/team.js';
import { findWorkspace } from '../workspace/workspace.js';
import { OwnClone } from './own-clone.js';
import {
  type BoardSession,
  openProject,
  openToWrite,
  readView,
  requireOpen,
  type Signed,
} from './session.js';
import { giveOrder } from './steer.js';

const LONGEST_WAIT_MINUTES = 15;
const SHORTEST_LOOK_MS = 250;
const LONGEST_LOOK_MS = 5000;

/** `dir` is the person's clone, or for `takeIssue` a new folder. */
type Options = Signed & { dir?: string | undefined };

export interface Taken {
  /** These three are absent where the issue has no branch. */
  dir?: string;
  branch?: string;
  commit?: string;
  isCheckedOut: boolean;
  message: string;
}

/** Stops the team on an issue, waits until its hat's work is pushed, and checks its branch out. It is safe to repeat. */
export async function takeIssue(
  ctx: Context,
  number: number,
  { person, dir }: Options,
): Promise<Taken> {
  const session = await openToWrite(ctx, person);
  const { issue, view, repo } = await openIssue(session, number);
  // A wrong folder is refused before the team is stopped.
  const clone =
    repo && (await OwnClone.open(ctx, repo, await folderFor(session, repo, number, dir)));
  if (clone && session.team && (await isSameFolder(clone.git.dir, session.team.dir))) {
    throw new UserError(
      `${clone.git.dir} is the team's checkout, whose branch says where the board is. Name another clone with --in, or leave that out.`,
    );
  }
  const earlier = takenIn(issue, view.approvers);
  if (!earlier) await giveOrder(session, number, { text: TAKE_OVER, person });
  if (clone) cloneRecord(session, number).write(clone.git.dir);
  const children = (view.children.get(number) ?? []).filter((child) => coveringParent(view, child));
  await untilUnclaimed(session, [issue, ...children]);
  const opening = earlier
    ? `#${number} is already taken over, by ${oneLine(earlier.author.name)}.`
    : `#${number} is yours.`;
  const back = `'botminter board give ${number}'`;
  if (!repo || !clone)
    return {
      isCheckedOut: false,
      message: `${opening} It has no branch. Hand it back with ${back}.`,
    };

  const { tip, base, rescued } = await tipsOf(repo, view, issue);
  const left = await clone.checkOut(tip, base);
  if (session.team) await clone.git.run(['config', TEAM_OF_CLONE, session.team.dir]);
  const lines = [
    `${opening} ${tip.branch} is ${left ? 'fetched into' : 'checked out in'} ${clone.git.dir}.`,
    left,
    rescued.length > 0 && `Work that could not join it is on ${listed(rescued)}.`,
    `Commit and push there, then run ${back}.`,
  ];
  const { branch, commit } = tip;
  return {
    dir: clone.git.dir,
    branch,
    commit,
    isCheckedOut: !left,
    message: lines.filter(Boolean).join('\n'),
  };
}

/** Hands an issue back, unless the team would go on without some of the person's work. */
export async function giveIssue(
  ctx: Context,
  number: number,
  { person, dir, force = false }: Options & { force?: boolean | undefined },
): Promise<void> {
  const session = await openToWrite(ctx, person);
  const { issue, view, repo } = await openIssue(session, number);
  const taken = takenOver(view, issue)?.number;
  if (taken === undefined)
    throw new UserError(`#${number} is not taken over, so the team has it already.`);
  if (taken !== number)
    throw new UserError(`#${number} is taken over as a part of #${taken}. Hand that back.`);
  const place = cloneRecord(session, number);
  const named = dir === undefined ? undefined : userPath(ctx, dir);
  const folder = named ?? (await place.read());
  const clone = repo && folder !== undefined && (await OwnClone.find(ctx, repo, folder));
  if (repo && named && !clone)
    throw new UserError(`${named} is no clone of the project ${repo.project.name}. Check --in.`);
  if (repo && clone && !force) {
    const { tip, base } = await tipsOf(repo, view, issue);
    const unpushed = await clone.unpushed(tip, base);
    if (unpushed.length > 0) {
      throw new UserError(
        `#${number} is still yours: ${tip.branch} in ${clone.git.dir} has ${unpushed.join(' and ')}. Push your work, or add --force to go on without it.`,
      );
    }
  }
  await giveOrder(session, number, { text: HAND_BACK, person });
  place.remove();
}

async function openIssue(
  session: BoardSession,
  number: number,
): Promise<{ issue: Issue; view: View; repo: ProjectRepo | undefined }> {
  const issue = await requireOpen(session, number);
  const view = await readView(session, session.head);
  // Nothing would ever merge the branch of a question or a review.
  const hasBranch =
    !view.routes.has(kindOf(view.process, issue)) ||
    routeHas(view, issue, ({ code, gate }) => code === 'write' || gate?.merges);
  const repo = hasBranch ? openProject(session, projectOf(view, issue)) : undefined;
  return { issue, view, repo };
}

async function isSameFolder(one: string, other: string): Promise<boolean> {
  return (await realpath(one)) === (await realpath(other));
}

/** The one that is named, the last one, or a new one beside the team. */
async function folderFor(
  session: BoardSession,
  repo: ProjectRepo,
  number: number,
  named: string | undefined,
): Promise<string> {
  const { ctx, team } = session;
  if (named !== undefined) return userPath(ctx, named);
  const beside = dirname(team?.dir ?? (await findWorkspace(ctx))?.dir ?? ctx.cwd);
  const fresh = join(beside, `${repo.project.name}-issue-${number}`);
  return (await cloneRecord(session, number).read()) ?? fresh;
}

/** A member claims an issue before it reads it, and pushes a hat's work before it lets go. */
async function untilUnclaimed({ ctx, clone }: BoardSession, issues: Issue[]): Promise<void> {
  const deadline = performance.now() + LONGEST_WAIT_MINUTES * 60_000;
  const isAlive = ({ renewedAt, timeoutMs }: ClaimRecord): boolean =>
    systemClock.now() - Date.parse(renewedAt) < timeoutMs;
  for (let ms = SHORTEST_LOOK_MS, isTold = false; ; ms = Math.min(ms * 1.5, LONGEST_LOOK_MS)) {
    const claims = (await readClaims(clone)).filter(({ issue }) =>
      issues.some(({ number }) => number === issue),
    );
    const held = claims.find(isAlive);
    if (!held) {
      for (const { member, hat, issue } of claims.filter((claim) => claim.hat !== undefined)) {
        ctx.report.warn(
          `${member} has gone silent during ${String(hat)} on #${issue}. What that hat did is only on its machine, and is pushed if it runs there again.`,
        );
      }
      return;
    }
    if (performance.now() > deadline) {
      throw new UserError(
        `#${held.issue} is taken over, but ${held.member} has not let go of it in ${LONGEST_WAIT_MINUTES} minutes. See 'botminter status', then run this again.`,
      );
    }
    if (!isTold && held.hat !== undefined) {
      ctx.report.warn(`Waiting for ${held.member} to end ${held.hat} and push its work.`);
      isTold = true;
    }
    await systemClock.sleep(ms);
  }
}

async function tipsOf(
  repo: ProjectRepo,
  view: View,
  issue: Issue,
): Promise<{ tip: Tip; base: Tip; rescued: string[] }> {
  const branches = await repo.branches();
  const base = targetOf(branches, coveringParent(view, issue)?.number);
  const tip = branches.of(issue.number) ?? newBranch(issue.number, base);
  return { tip, base, rescued: branches.rescuedOf(issue.number).map(({ branch }) => branch) };
}

/** Remembers where `take` has put an issue's branch. */
function cloneRecord({ clone }: BoardSession, number: number): StateFile<string> {
  return new StateFile(join(dirname(clone.git.dir), 'taken', `${number}.json`), z.string());
}
