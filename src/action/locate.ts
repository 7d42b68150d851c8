import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { githubServer, repositoryAt } from '../hosts/github/server.js';
import { workspaceDirOf } from '../workspace/workspace.js';
import { buildFolder } from '../support/build-folder.js';
import type { Context } from '../support/context.js';
import { HostError, UserError } from '../support/errors.js';
import { fetchBranch } from '../support/git/fetch-branch.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { exists, userPath } from '../support/files.js';
import { Git } from '../support/git/git.js';
import { PINNED_TOOL } from '../support/installation.js';
import { type Checkout, openCheckout, openTeam, type Team } from '../team/team.js';
import { explainRefusal, withPermissionAdvice } from './refusal.js';
import type { ActionStep } from './step.js';

/** The folder that the inputs name. If it has an `origin`, it is yet to be cloned from there. */
interface TeamFolder {
  dir: string;
  origin?: string;
}

export async function teamFolder({ ctx, inputs }: ActionStep): Promise<TeamFolder> {
  const { path, repository, branch } = inputs;
  const dir = userPath(ctx, path ?? '.');
  if (!(await exists(join(dir, '.git')))) {
    if (path !== undefined)
      return repository === undefined ? { dir } : toClone(ctx, dir, repository);
    const wanted = repository ?? ctx.env.GITHUB_REPOSITORY;
    const isCopy = repository === undefined && (await exists(join(dir, TEAM_CONFIG_FILE)));
    return wanted === undefined || isCopy ? { dir } : temporaryFolder(ctx, wanted, branch);
  }
  if (repository === undefined && branch === undefined) return { dir };

  const checkout = await openCheckout(ctx, dir);
  const actual = repositoryOf(ctx, checkout);
  const wanted = repository ?? actual;
  const isRight = wanted?.toLowerCase() === actual?.toLowerCase();
  if (isRight && (branch ?? checkout.home.branch) === checkout.home.branch) return { dir };
  if (path === undefined && wanted !== undefined) return temporaryFolder(ctx, wanted, branch);
  throw new UserError(
    `${dir} is a checkout of another ${isRight ? 'branch' : 'repo'}. Check out the right one there, or leave out 'path'.`,
  );
}

/** The team that the inputs name, cloned if it is not on the runner. */
export async function locateTeam(step: ActionStep): Promise<Team> {
  const { dir, origin } = await teamFolder(step);
  if (origin !== undefined) await cloneInto(step, dir, origin);
  if (await exists(join(dir, TEAM_CONFIG_FILE))) return openTeam(step.ctx, dir);
  const { path, repository = step.ctx.env.GITHUB_REPOSITORY, branch } = step.inputs;
  const where = `${path ?? repository ?? dir}${branch === undefined ? '' : ` on '${branch}'`}`;
  throw new UserError(
    `${where} is not a team repo (no ${TEAM_CONFIG_FILE}). Check the inputs 'path', 'repository' and 'branch', or make one with 'command: init'.`,
  );
}

/** The same, for a command that reads the checkout: a run that was queued starts on an old commit. */
export async function locateLatestTeam(step: ActionStep): Promise<Team> {
  const { ctx } = step;
  const team = await locateTeam(step);
  const { git, home } = team;
  if (!home.isRemote) return team;
  const tip = await withPermissionAdvice(step, home.url, fetchBranch(git, 'origin', home.branch));
  if (tip === undefined || tip === (await git.run(['rev-parse', 'HEAD']))) return team;
  // We load our parts as we go, so the copy that is running has to stay as it is.
  const isRunningHere = ctx.tool.root === join(team.dir, PINNED_TOOL);
  if (isRunningHere && (await git.run(['diff-tree', 'HEAD', tip, '--', PINNED_TOOL]))) return team;
  // This fails where earlier steps changed the checkout, which is then what the user wants read.
  await git.attempt(['merge', '--quiet', '--ff-only', tip]);
  return openTeam(ctx, team.dir);
}

/** Unlike `git clone`, this also takes a branch that does not exist yet. */
export async function cloneInto(step: ActionStep, dir: string, origin: string): Promise<void> {
  await buildFolder(dir, async (draft) => {
    const git = new Git(step.ctx, draft);
    const listed = await git.attempt(['ls-remote', '--symref', '--', origin, 'HEAD']);
    if (!listed.ok) throw new HostError(explainRefusal(step, origin, git.explain(listed)), listed);
    const usual = /^ref: refs\/heads\/(\S+)/.exec(listed.stdout)?.[1] ?? 'main';
    const branch = step.inputs.branch ?? usual;
    await git.run(['init', '--quiet', `--initial-branch=${branch}`]);
    await git.run(['remote', 'add', 'origin', origin]);
    const tip = await fetchBranch(git, 'origin', branch);
    if (tip !== undefined) await git.run(['reset', '--quiet', '--hard', tip]);
  });
}

/** Beside the team repo, unless that is in a checkout, which the next job would clean. */
export async function workspaceFolder(ctx: Context, team: Team, member: string): Promise<string> {
  const isNested = team.dir.startsWith(`${ctx.cwd}/`) && (await exists(join(ctx.cwd, '.git')));
  return workspaceDirOf(isNested && team.home.isRemote ? { dir: ctx.cwd } : team, member);
}

/** `owner/name`, for a checkout whose home is on the GitHub server. */
export function repositoryOf(ctx: Context, { home }: Checkout): string | undefined {
  const found = repositoryAt(ctx.env, home.url);
  return found && `${found.owner}/${found.repo}`;
}

/** Later steps of the job that name the same repo find the same clone. */
async function temporaryFolder(
  ctx: Context,
  repository: string,
  branch = 'HEAD',
): Promise<TeamFolder> {
  const root = join(ctx.env.RUNNER_TEMP ?? tmpdir(), 'botminter');
  const dir = join(root, repository, encodeURIComponent(branch), 'team');
  return (await exists(dir)) ? { dir } : toClone(ctx, dir, repository);
}

function toClone(ctx: Context, dir: string, repository: string): TeamFolder {
  return { dir, origin: `${githubServer(ctx.env)}/${repository}.git` };
}
