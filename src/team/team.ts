import { join, relative, resolve } from 'node:path';
import { nameServers, needsServers } from '../hosts/git-login.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { exists, findUp, listFolders, readText } from '../support/files.js';
import { Git } from '../support/git/git.js';
import type { Home } from '../support/git/home.js';
import { checkName } from '../support/names.js';
import { shellQuote } from '../support/shell.js';
import { oneLine } from '../support/text.js';
import type { TeamConfig } from './team-config.js';
import { TEAM_FORMAT } from './team-format.js';

/** How the subject of a new team's first commit starts. */
export const FIRST_SUBJECT = 'Initial team repo from botminter generator';

/** The key by which a clone from `board take` names its team's folder, so that commands work there too. */
export const TEAM_OF_CLONE = 'botminter.team';

/** A git checkout that is, or is about to become, a team repo. */
export interface Checkout {
  dir: string;
  home: Home;
  git: Git;
}

/** A checkout of a team repo. */
export interface Team extends Checkout {
  config: TeamConfig;
}

/** The team repo that `start` is in. */
export async function openTeam(ctx: Context, start = ctx.cwd): Promise<Team> {
  const dir = await teamDirOf(ctx, start);
  const file = join(dir, TEAM_CONFIG_FILE);
  const [checkout, text, { parseTeamConfig }] = await Promise.all([
    openCheckout(ctx, dir),
    readText(file),
    import('./team-config.js'),
  ]);
  const config = parseTeamConfig(text ?? '', file);
  nameServers(ctx, config);
  return { ...checkout, config };
}

/** The same without its settings, whose parsers are a quarter of a short command's time. */
export async function openTeamCheckout(ctx: Context): Promise<Checkout> {
  const dir = await teamDirOf(ctx, ctx.cwd);
  const lines = (await readText(join(dir, TEAM_CONFIG_FILE)))?.split('\n');
  // The schema judges any other format, and any other way to write this one.
  const isPlain = lines?.includes(`format: ${TEAM_FORMAT}`) && !needsServers(ctx);
  return isPlain ? openCheckout(ctx, dir) : openTeam(ctx);
}

async function teamDirOf(ctx: Context, start: string): Promise<string> {
  const dir = await findUp(start, TEAM_CONFIG_FILE);
  if (dir !== undefined) return dir;
  const named =
    (await exists(start)) &&
    (await new Git(ctx, start).attempt(['config', '--local', TEAM_OF_CLONE]));
  if (named && named.ok && (await exists(join(named.stdout, TEAM_CONFIG_FILE))))
    return named.stdout;
  const [below] = await teamsIn(start);
  const clone = await findUp(start, '.git');
  const beside = clone !== undefined && (await exists(join(`${clone}-team`, TEAM_CONFIG_FILE)));
  const nearby = below ?? (beside ? relative(start, `${clone}-team`) : undefined);
  const fix = nearby
    ? `There is one ${below ? 'below' : 'beside'} it: run 'cd ${shellQuote(oneLine(nearby))}'.`
    : "Go to one, or make one with 'botminter init'.";
  throw new UserError(`${start} is not in a team repo (no ${TEAM_CONFIG_FILE}). ${fix}`);
}

/** Only for a hint, so a folder that cannot be read holds none. */
async function teamsIn(dir: string): Promise<string[]> {
  const folders = await listFolders(dir).catch(() => []);
  const isTeam = await Promise.all(
    folders.map((name) => exists(join(dir, name, TEAM_CONFIG_FILE)).catch(() => false)),
  );
  return folders.filter((_, index) => isTeam[index]);
}

export async function openCheckout(ctx: Context, dir: string): Promise<Checkout> {
  if (!(await exists(join(dir, '.git')))) {
    throw new UserError(
      `${dir} is not a git repo. Clone the team repo, or run 'git init' there and commit its files.`,
    );
  }
  const git = new Git(ctx, dir);
  return { dir, git, home: await homeOf(ctx, git) };
}

export function listMembers(team: Pick<Team, 'dir'>): Promise<string[]> {
  return listFolders(join(team.dir, 'team'));
}

/** The folder of a member that must exist. */
export async function memberDir(team: Pick<Team, 'dir'>, member: string): Promise<string> {
  checkName(member, 'member');
  const members = await listMembers(team);
  if (members.includes(member)) return join(team.dir, 'team', member);
  throw memberNotFound(member, members);
}

export function memberNotFound(member: string, members: string[]): UserError {
  const choices = members.length > 0 ? ` Members: ${members.join(', ')}` : '';
  return new UserError(
    `Member '${member}' not found. Run 'just add-member ${member}' first.${choices}`,
  );
}

/** Lets members push to the branch that a team's folder has checked out. */
export const ACCEPT_PUSHES = ['receive.denyCurrentBranch', 'updateInstead'] as const;

export async function acceptPushes(git: Git): Promise<void> {
  const [key, value] = ACCEPT_PUSHES;
  // A write locks the config, which would fail members that start at the same moment.
  const current = await git.attempt(['config', '--local', '--get', key]);
  if (current.stdout !== value) await git.run(['config', key, value]);
}

async function homeOf(ctx: Context, git: Git): Promise<Home> {
  const [origin, current] = await Promise.all([
    git.attempt(['config', '--get', 'remote.origin.url']),
    git.attempt(['symbolic-ref', '--quiet', '--short', 'HEAD']),
  ]);
  const branch = current.ok ? current.stdout : await branchBehindDetachedHead(ctx, git);
  if (!origin.ok) return { url: git.dir, branch, isRemote: false };
  const url = isLocalPath(origin.stdout) ? resolve(git.dir, origin.stdout) : origin.stdout;
  return { url, branch, isRemote: true };
}

/** As git reads an address: anything with a colon before its first slash is a URL. */
export function isLocalPath(address: string): boolean {
  return !/^[^/]+:/.test(address);
}

/** Where members look for a project. A relative path starts from the home, if that is a folder. */
export function projectAddress(home: Home, url: string): string {
  return isLocalPath(url) && isLocalPath(home.url) ? resolve(home.url, url) : url;
}

/** A checkout of a pull request or a tag is on no branch; the team lives on the default one. */
async function branchBehindDetachedHead(ctx: Context, git: Git): Promise<string> {
  const known = await git.attempt(['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD']);
  if (known.ok) return known.stdout.replace('refs/remotes/origin/', '');
  return ctx.env.GITHUB_BASE_REF || 'main';
}
