import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Issue } from '../board/board.js';
import type { Context } from '../support/context.js';
import { readText } from '../support/files.js';
import { type Mask, maskedData, maskOf } from '../support/mask.js';
import { listMembers, type Team } from '../team/team.js';
import { workspaceDirOf } from './workspace.js';

/** Masks the secrets of the environment, and of the team's and each workspace's `.env`. */
export async function teamMask(ctx: Context, team: Team | undefined): Promise<Mask> {
  if (!team) return maskOf([ctx.env]);
  const members = await listMembers(team);
  const dirs = [team.dir, ...members.map((member) => workspaceDirOf(team, member))];
  const files = await Promise.all(dirs.map((dir) => readText(join(dir, '.env')).catch(() => '')));
  return maskOf([ctx.env, ...files.flatMap((text) => (text ? [parseEnv(text)] : []))]);
}

/** An issue to be shown, never to be acted on. A note holds JSON, which only the strict mask keeps whole. */
export function maskedIssue(issue: Issue, { text, strict }: Mask): Issue {
  const comments = issue.comments.map((comment) => ({
    ...comment,
    body: text(comment.body),
    ...(comment.note && { note: maskedData(comment.note, strict) }),
  }));
  return { ...issue, title: text(issue.title), body: text(issue.body), comments };
}
