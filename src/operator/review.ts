import type { Issue, NewIssue } from '../board/board.js';
import { asChosen } from '../board/intake.js';
import { checkNewIssue } from '../board/limits.js';
import { historyOf } from '../history/history.js';
import type { Reviewed } from '../history/reviewed.js';
import { openReviews, reviewIssue, reviewKind, reviewLine } from '../process/branch-review.js';
import { nextByBoard } from '../process/plan.js';
import { asFollowUp } from '../process/reply/address.js';
import { branchIn, findReviewed, isNamed } from '../project/review/their-branch.js';
import type { Context } from '../support/context.js';
import { UsageError, UserError } from '../support/errors.js';
import { oneLine, truncate } from '../support/text.js';
import { intakeOf } from '../team/team-config.js';
import { writeToBoard } from './delivery.js';
import {
  type BoardSession,
  openForge,
  openProject,
  openToWrite,
  readView,
  type Signed,
} from './session.js';

const NAME = /^[^\s\p{Cc}`<>]{1,300}$/u;

export interface ReviewRequest {
  /** A branch, or a pull request's number or URL. */
  name: string;
  project?: string | undefined;
  /** What the reviewer is to know or to answer. */
  note?: string | undefined;
}

/** A new issue, or the open one for the same change and what to tell it, if anything. */
type Draft = { issue: NewIssue } | { open: Issue; reply: string };

/** Puts a review on the board, unless it is there. Returns its issue's number. */
export async function requestReview(
  ctx: Context,
  request: ReviewRequest & Signed,
): Promise<number> {
  const { person } = request;
  const session = await openToWrite(ctx, person);
  const draft = await draftReview(session, request);
  if ('issue' in draft) return writeToBoard(session, { person, issue: draft.issue });
  const { number } = draft.open;
  return draft.reply ? writeToBoard(session, { person, number, text: draft.reply }) : number;
}

export async function draftReview(session: BoardSession, request: ReviewRequest): Promise<Draft> {
  const { process, config } = session;
  const kind = process && reviewKind(process);
  if (kind === undefined) {
    throw new UserError(
      "This team's process has no kind that reviews a branch. For the profiles compact and scrum, 'botminter upgrade' adds it; for your own, see docs/reference/review-a-branch.md.",
    );
  }
  const { project, reviewed } = await findInProjects(session, request);
  const { pull, commit } = reviewed;
  const name = pull?.url ?? reviewed.name;
  const note = request.note?.trim() ?? '';
  const view = await readView(session);
  const open = openReviews(view, project).find(
    (each) =>
      [name, reviewed.name].map(branchIn).includes(branchIn(each.name)) ||
      (pull && isNamed(pull, each.name)),
  )?.issue;
  if (!open) {
    const issue = asChosen(intakeOf(config), reviewIssue(kind, project, name, note));
    checkNewIssue(issue);
    return { issue };
  }
  const next = nextByBoard(view, open);
  const awaits = next.type === 'wait' ? next.awaits : undefined;
  const last = historyOf(open).findLast((step) => step.reviewed)?.reviewed;
  const isDue = awaits === 'answer' || (awaits === 'reply' && last?.commit !== commit);
  // Any follow-up looks at the newest commit. Thanks or an approval must not become one.
  return { open, reply: asFollowUp(note) || (isDue ? reviewLine(name) : '') };
}

/** Without a project, the one that has it. */
async function findInProjects(
  session: BoardSession,
  request: ReviewRequest,
): Promise<{ project: string; reviewed: Reviewed }> {
  const { config } = session;
  const name = request.name.trim();
  if (!NAME.test(name)) {
    throw new UsageError(
      `'${truncate(oneLine(name), 80)}' names nothing to review. Give a branch, or a pull request's number or URL.`,
    );
  }
  const all = Object.keys(config.projects).flatMap((each) => openProject(session, each) ?? []);
  const repos = all.filter(({ project }) => project.name === (request.project ?? project.name));
  if (repos.length === 0) {
    const names = all.map(({ project }) => project.name).join(', ');
    const fix = names ? `Choose from: ${names}.` : "Run 'botminter add-project' first.";
    throw new UserError(`The team has no such project with a \`url\`. ${fix}`);
  }
  const found: { project: string; reviewed: Reviewed }[] = [];
  const problems: string[] = [];
  for (const repo of repos) {
    const forge = openForge(session, repo);
    const each = await findReviewed({ repo, pulls: { forge } }, name, config.approvers);
    if ('problem' in each) problems.push(each.problem);
    else if (each.reviewed.commit === each.reviewed.base.commit)
      problems.push(`${name} has no commit that ${each.reviewed.base.branch} lacks.`);
    else found.push({ project: repo.project.name, reviewed: each.reviewed });
  }
  const [first, second] = found;
  if (!first) throw new UserError(problems.join(' '));
  if (!second) return first;
  const names = found.map(({ project }) => project).join(', ');
  throw new UserError(`Several projects have ${name}. Name the project: ${names}.`);
}
