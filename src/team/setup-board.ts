import type { ProjectRef } from '../hosts/github/repo.js';
import {
  ensureLabels,
  ensureOptions,
  ensureProject,
  type Label,
} from '../hosts/github/board/setup.js';
import { PRIORITIES } from '../board/priority.js';
import { ERROR, parseProcess, type Process } from '../process/process.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { PROCESS_FILE, TEAM_CONFIG_FILE } from '../support/file-names.js';
import { HomeClone } from '../support/git/home-clone.js';
import { appOf, loginOf } from '../hosts/github/app.js';
import { plural } from '../support/text.js';
import { changeTeam, type PushOptions, type TeamChange } from './change/change-team.js';
import { type FileSet, textOf } from './file-set.js';
import { boardRepo, openGitHubBoard } from './open-board.js';
import { setYamlValue } from './set-yaml-value.js';
import { intakeOf, parseTeamConfig, type TeamConfig } from './team-config.js';
import type { Team } from './team.js';

const COLORS = {
  kind: '5319e7',
  project: '0e8a16',
  priority: 'd93f0b',
  team: '1d76db',
  human: 'fbca04',
};
/** The kinds of a team that has no process. */
const PLAIN_KINDS = ['epic', 'story'];

interface SetupOptions extends PushOptions {
  /** Makes no Project, so that a workflow's own token is enough. One that is recorded stays. */
  labelsOnly?: boolean | undefined;
}

interface BoardSetup extends TeamChange {
  /** What was added. */
  labels: string[];
  options: string[];
  cards: number;
  project?: ProjectRef & { url: string };
}

/** Gives a GitHub board what the process needs, and records its Project. It only ever adds. */
export async function setupBoard(
  ctx: Context,
  team: Team,
  options: SetupOptions = {},
): Promise<BoardSetup> {
  const { change: first, config, process } = await readTeam(ctx, team, options);
  const repo = boardRepo(
    ctx,
    team.home,
    config,
    config.github.project !== undefined || !options.labelsOnly,
  );
  const statuses = Object.entries(process?.statuses ?? {}).map(([name, { gate }]) => ({
    name,
    waitsForHuman: gate !== undefined || name === ERROR,
  }));
  // Status labels serve a Project's board too: a new issue has one until it has its card.
  const labels = await ensureLabels(repo, [
    ...labelsOf('kind', process ? Object.keys(process.kinds) : PLAIN_KINDS, COLORS.kind),
    ...labelsOf('project', Object.keys(config.projects), COLORS.project),
    ...labelsOf('priority', PRIORITIES, COLORS.priority),
    ...intakeOf(config).labels.map((name) => ({ name, color: COLORS.team })),
    ...statuses.flatMap(({ name, waitsForHuman }) =>
      labelsOf('status', [name], waitsForHuman ? COLORS.human : COLORS.team),
    ),
  ]);
  const added = `Added ${plural(labels.length, 'label')}`;
  if (options.labelsOnly && !repo.project) {
    const message = `${added} to ${repo.at.owner}/${repo.at.repo}. Labels hold the status.`;
    return { ...first, message, labels, options: [], cards: 0 };
  }

  const project = repo.project ?? (await ensureProject(repo));
  const field = await ensureOptions(repo, project, statuses);
  const change = repo.project ? first : await recordProject(ctx, team, project, options);
  // Cards take the labels' place, which must wait until the members know of the Project.
  const isKnown = repo.project !== undefined || change.pushed || !team.home.isRemote;
  const board = openGitHubBoard(ctx, await HomeClone.open(ctx, team), {
    ...config,
    github: { ...config.github, project },
  });
  const cards = isKnown ? await board.addMissingCards() : 0;
  const counts = `${added}, ${plural(field.added.length, 'status option')} and ${plural(cards, 'card')}`;
  const message = `${counts}. The board is at ${field.url}`;
  return {
    ...change,
    message,
    labels,
    options: field.added,
    cards,
    project: { ...project, url: field.url },
  };
}

/**
 * The team as its home has it, which a stale checkout may not. An App's login is recorded on the way,
 * so that every other token knows its comments for the team's.
 */
async function readTeam(
  ctx: Context,
  team: Team,
  { push }: PushOptions,
): Promise<{ change: TeamChange; config: TeamConfig; process: Process | undefined }> {
  let files: FileSet = new Map();
  const change = await changeTeam(ctx, team, {
    push,
    plan: async (base) => {
      files = await base.read(TEAM_CONFIG_FILE, PROCESS_FILE);
      const file = files.get(TEAM_CONFIG_FILE);
      const logins = await withAppLogin(ctx, team, parseTeamConfig(textOf(file)));
      const edits: FileSet = new Map();
      if (logins)
        edits.set(TEAM_CONFIG_FILE, setYamlValue(file, ['github', 'team_logins'], logins));
      return { subject: "Name the team's App", edits, message: '' };
    },
  });
  const config = parseTeamConfig(textOf(files.get(TEAM_CONFIG_FILE)));
  if (config.board !== 'github') {
    throw new UserError(
      `A file board needs no setup. For a board on GitHub, first commit and push 'board: github' in ${TEAM_CONFIG_FILE}.`,
    );
  }
  const process = files.has(PROCESS_FILE)
    ? parseProcess(textOf(files.get(PROCESS_FILE)))
    : undefined;
  return { change, config, process };
}

/** Undefined if there is no login to add. */
async function withAppLogin(
  ctx: Context,
  team: Team,
  config: TeamConfig,
): Promise<string[] | undefined> {
  const app = config.board === 'github' ? appOf(ctx) : undefined;
  if (!app) return undefined;
  const login = loginOf(await app.installation(boardRepo(ctx, team.home, config).at));
  const known = config.github.team_logins;
  return known.some((each) => each.toLowerCase() === login.toLowerCase())
    ? undefined
    : [...known, login];
}

function recordProject(
  ctx: Context,
  team: Team,
  project: ProjectRef,
  { push }: PushOptions,
): Promise<TeamChange> {
  return changeTeam(ctx, team, {
    push,
    plan: async (base) => {
      const before = (await base.read(TEAM_CONFIG_FILE)).get(TEAM_CONFIG_FILE);
      const after = setYamlValue(before, ['github', 'project'], project);
      return {
        subject: 'Set up the board',
        edits: new Map([[TEAM_CONFIG_FILE, after]]),
        message: '',
      };
    },
  });
}

function labelsOf(prefix: string, names: readonly string[], color: string): Label[] {
  return names.map((name) => ({ name: `${prefix}/${name}`, color }));
}
