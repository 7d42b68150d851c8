import { join } from 'node:path';
import type { Issue } from '../board/board.js';
import type { Context } from '../support/context.js';
import { learnEnvFiles } from '../support/env-files.js';
import { type Mask, maskedData, maskOf } from '../support/mask.js';
import { listMembers, type Team } from '../team/team.js';
import { learnConfig, learnWorkspace } from './unfit.js';
import { workspaceDirOf } from './workspace.js';

/** For a command that is no member: first learns the team's `.env` files, and each member's secrets. */
export async function teamMask(ctx: Context, team: Team | undefined): Promise<Mask> {
  if (!team) return maskOf(ctx.env);
  learnEnvFiles(team.dir);
  for (const member of await listMembers(team)) {
    learnWorkspace(workspaceDirOf(team, member));
    await learnConfig(ctx, join(team.dir, 'team', member));
  }
  return maskOf(ctx.env);
}

/** An issue to be shown, never to be acted on. An older note holds JSON as text, which only the strict mask keeps whole. */
export function maskedIssue(issue: Issue, { text, strict }: Mask): Issue {
  const comments = issue.comments.map((comment) => ({
    ...comment,
    body: text(comment.body),
    ...(comment.note && { note: maskedData(comment.note, strict) }),
  }));
  return { ...issue, title: text(issue.title), body: text(issue.body), comments };
}
