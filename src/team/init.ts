import { join } from 'node:path';
import { alreadyExists, buildFolder } from '../support/build-folder.js';
import type { Context } from '../support/context.js';
import { UsageError, UserError } from '../support/errors.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { exists, userPath } from '../support/files.js';
import { GitObjects, type NewCommit } from '../support/git/objects.js';
import { Git } from '../support/git/git.js';
import { checkName } from '../support/names.js';
import { oneLine } from '../support/text.js';
import { type Adoption, withAdoption } from './adopt/adoption.js';
import { changeTeam, type PushOptions, type TeamChange } from './change/change-team.js';
import { withholdWorkflows, type WorkflowOptions } from './change/workflows.js';
import { type FileSet, filterPaths, overlay, textFile, textOf } from './file-set.js';
import { DEFAULT_BUDGET_USD, describeBudgets } from './budget-config.js';
import { setYamlValue } from './set-yaml-value.js';
import type { SandboxConfig } from './sandbox-config.js';
import { parseTeamConfig, type TeamConfig } from './team-config.js';
import { ACCEPT_PUSHES, openCheckout, FIRST_SUBJECT } from './team.js';
import { drawDiagram } from './template/diagram.js';
import { chooseProfile } from './template/own-profile.js';
import { resolveProfile } from './template/profile.js';
import { roleNames } from './template/roles.js';
import { pinnedFiles, projectFiles, renderTeam } from './template/team-files.js';

/** What GitHub offers to put into a new repo, and the workflow that mints the team. */
const STARTER_FILE = /^(\.github\/|(readme|licen[cs]e|copying)(\.\w+)?$)/i;

export interface InitOptions {
  /** The path of the team repo, as the user typed it. */
  repo: string;
  /** The name of a shipped profile, or the path of a user's own. */
  profile: string;
  project?: string | undefined;
  board?: TeamConfig['board'] | undefined;
  transcripts?: TeamConfig['transcripts'];
  sandbox?: SandboxConfig['mode'] | undefined;
  /** Default: `main`, or the branch of the checkout. */
  branch?: string | undefined;
  adoption?: Adoption | undefined;
}

export interface MintedTeam extends TeamChange {
  dir: string;
  profile: string;
  roles: string[];
  /** What the team may spend, as sentences. */
  budgets: string;
  /** The text of the workflow files that were left out, by path. */
  withheld: Record<string, string>;
}

interface Draft {
  files: FileSet;
  subject: string;
  message: string;
  about: Pick<MintedTeam, 'dir' | 'profile' | 'roles' | 'budgets'>;
}

/** Makes a team repo in a folder that does not exist yet. */
export async function initTeam(ctx: Context, options: InitOptions): Promise<MintedTeam> {
  await checkNewFolder(ctx, options.repo);
  const { files, subject, message, about } = await draftTeam(ctx, options);
  const commit = await buildFolder(about.dir, (dir) =>
    startRepo(ctx, dir, { message: `${subject}\n`, files }, options.branch),
  );
  const paths = [...files.keys()].sort();
  const change = {
    message,
    changed: true,
    commit,
    files: paths,
    pushed: false,
    refusal: undefined,
  };
  return { ...about, ...change, withheld: {} };
}

export async function checkNewFolder(ctx: Context, repo: string): Promise<void> {
  if (repo.trim() === '') throw new UsageError('--repo is empty. Name a folder to create.');
  if (await exists(userPath(ctx, repo))) throw alreadyExists(repo);
}

/** Makes a team of a checkout that holds at most a README, a licence and .github/. */
export async function initInCheckout(
  ctx: Context,
  options: InitOptions & PushOptions & WorkflowOptions,
): Promise<MintedTeam> {
  const { files, subject, message, about } = await draftTeam(ctx, options);
  const checkout = await openCheckout(ctx, about.dir);
  const home = { ...checkout.home, branch: options.branch ?? checkout.home.branch };
  let withheld = {};
  const change = await changeTeam(
    ctx,
    { ...checkout, home },
    {
      push: options.push,
      plan: async (base) => {
        const edits = addedTo(await base.read(), files, home.branch);
        withheld = withholdWorkflows(edits, options);
        return { subject, edits, message };
      },
    },
  );
  return { ...about, ...change, withheld };
}

/** Makes an empty folder a repo with one commit, which it returns. Members may push to it. */
export async function startRepo(
  ctx: Context,
  dir: string,
  first: NewCommit,
  branch = 'main',
): Promise<string> {
  // Most of a team is minified code, on which harder packing only costs time.
  const git = new Git(ctx, dir, { config: { 'pack.compression': '1', 'pack.depth': '0' } });
  await git.run(['init', '--quiet', `--initial-branch=${branch}`]);
  const [commit] = await Promise.all([
    new GitObjects(git).write(undefined, first),
    git.run(['config', ...ACCEPT_PUSHES]),
  ]);
  await git.run(['reset', '--quiet', '--hard', commit]);
  return commit;
}

const SANDBOX_NOTE =
  'With `auto`, agents start only confined, or after `launch --no-sandbox`. Or `required`, or `off`.';

async function draftTeam(ctx: Context, options: InitOptions): Promise<Draft> {
  const { adoption = {}, project = adoption.project?.name } = options;
  if (project !== undefined) checkName(project, 'project');
  const { name, skeletons } = await chooseProfile(ctx, options.profile);
  const profile = resolveProfile(skeletons, name);
  const files = overlay(renderTeam(skeletons, profile), await pinnedFiles(ctx, skeletons));

  let config = setYamlValue(files.get(TEAM_CONFIG_FILE), ['profile'], name);
  if (options.board) config = setYamlValue(config, ['board'], options.board);
  // Not in the skeleton, or `upgrade` would change how a released team runs.
  config = textFile(
    `${textOf(config)}\n# ${SANDBOX_NOTE}\nsandbox: ${options.sandbox ?? 'auto'}\n`,
  );
  if (options.transcripts) config = setYamlValue(config, ['transcripts'], options.transcripts);
  if (project !== undefined) {
    config = setYamlValue(config, ['projects', project], {});
    for (const [path, file] of projectFiles(project)) files.set(path, file);
  }
  config = withAdoption(config, adoption);
  const { issue_budget_usd } = parseTeamConfig(textOf(config), join(name, TEAM_CONFIG_FILE));
  const budgets = describeBudgets({ issue_budget_usd, daily_budget_usd: DEFAULT_BUDGET_USD });
  return {
    files: await drawDiagram(files.set(TEAM_CONFIG_FILE, config)),
    subject: `${FIRST_SUBJECT} (profile: ${name})`,
    message: `Team repo created at ${options.repo} (profile: ${name})`,
    about: {
      dir: userPath(ctx, options.repo),
      profile: name,
      roles: roleNames({ profile, ownRoles: new Map() }),
      budgets: `${budgets} They cannot stop an agent CLI that reports no cost; 'doctor' warns of one.`,
    },
  };
}

/** The team's files that a branch lacks. Its own files stay, and its README gains ours. */
function addedTo(present: FileSet, files: FileSet, branch: string): FileSet {
  const foreign = [...present.keys()].find((path) => !STARTER_FILE.test(path));
  if (foreign !== undefined) {
    const holds = present.has(TEAM_CONFIG_FILE) ? 'a team' : oneLine(foreign);
    throw new UserError(
      `Branch '${branch}' already holds ${holds}. Refusing to overwrite. Use a repo with at most a README, a licence and .github/.`,
    );
  }
  const added = filterPaths(files, (path) => !present.has(path));
  if (!present.has('README.md')) return added;
  const [theirs, ours] = [present, files].map((set) => textOf(set.get('README.md')).trim());
  return added.set('README.md', textFile(`${theirs ?? ''}\n\n${ours ?? ''}\n`));
}
