import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { TeamSource } from '../inspect/team-source.js';
import { workspaceDirOf } from '../member/workspace/workspace.js';
import { readText } from '../support/files.js';
import { redactor } from '../support/secrets.js';
import { listMembers } from '../team/team.js';

/** Keys that are known by their form, since a reader's machine may never have held them. */
const KNOWN_KEYS =
  /\b(?:gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{40,}|sk-(?:ant|proj)-[\w-]{32,}|AIza[\w-]{35}|npm_[A-Za-z\d]{36})/g;

/** A function that gives any view as JSON, with the secrets of the environment and of each `.env` masked. */
export async function maskedJson({ ctx, team }: TeamSource): Promise<(value: unknown) => string> {
  const members = await listMembers(team);
  const dirs = [team.dir, ...members.map((member) => workspaceDirOf(team, member))];
  const files = await Promise.all(dirs.map((dir) => readText(join(dir, '.env')).catch(() => '')));
  const envs = [ctx.env, ...files.flatMap((text) => (text ? [parseEnv(text)] : []))];
  const masks = envs.map(redactor);
  const mask = (text: string): string =>
    masks.reduce((masked, each) => each(masked), text).replace(KNOWN_KEYS, '***');
  return (value) =>
    JSON.stringify(value, (_, each: unknown) => (typeof each === 'string' ? mask(each) : each));
}
