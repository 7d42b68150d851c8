import type { Board } from '../board/board.js';
import { FileBoard } from '../board/files/file-board.js';
import { GitHubBoard } from '../hosts/github/board/github-board.js';
import type { Repo } from '../hosts/github/repo.js';
import { repositoryAt } from '../hosts/github/server.js';
import { utcStamp } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { Git } from '../support/git/git.js';
import { githubFor } from '../hosts/github/app.js';
import type { HomeClone } from '../support/git/home-clone.js';
import type { Home } from '../support/git/home.js';
import type { Author } from '../support/git/objects.js';
import { teamRoster } from './roster.js';
import { intakeOf, type TeamConfig } from './team-config.js';

/** The team's board. On files, `person` signs what `create` and `comment` write, and `author` the rest. */
export function openBoard(
  ctx: Context,
  clone: HomeClone,
  config: TeamConfig,
  person?: string,
  author?: Author,
): Board {
  if (config.board === 'github') return openGitHubBoard(ctx, clone, config);
  return new FileBoard({
    clock: ctx.clock,
    clone,
    person: async () => person ?? (await gitUser(ctx)),
    author,
    roster: teamRoster(clone.objects),
    intake: intakeOf(config),
  });
}

export function openGitHubBoard(ctx: Context, clone: HomeClone, config: TeamConfig): GitHubBoard {
  return new GitHubBoard({
    repo: boardRepo(ctx, clone.home, config),
    clock: ctx.clock,
    teamLogins: config.github.team_logins,
    intake: intakeOf(config),
    mintedAt: () => mintedAt(clone),
  });
}

/** Where the issues of a GitHub board are. */
export function boardRepo(
  ctx: Context,
  home: Home,
  { github }: TeamConfig,
  usesProject = github.project !== undefined,
): Repo {
  const [owner, repo] = github.repository?.split('/') ?? [];
  const at = owner && repo ? { owner, repo } : repositoryAt(ctx.env, home.url);
  if (!at) {
    throw new UserError(
      `The board is on GitHub, but the team repo's origin is not. Push the team repo to GitHub, or set github.repository in ${TEAM_CONFIG_FILE}.`,
    );
  }
  // GitHub does not show an issue its cards in the projects of other owners.
  if (github.project && github.project.owner.toLowerCase() !== at.owner.toLowerCase()) {
    throw new UserError(
      `The project must belong to ${at.owner}, who owns the issues. Correct github.project in ${TEAM_CONFIG_FILE}.`,
    );
  }
  const api = githubFor(ctx, at, usesProject ? 'board-with-project' : 'board');
  return { api, at, project: github.project };
}

/** The time of the commit that added the team's config. */
async function mintedAt(clone: HomeClone): Promise<string> {
  const added = ['log', '-1', '--diff-filter=A', '--format=%ct', await clone.refresh()];
  const seconds = await clone.git.run([...added, '--', TEAM_CONFIG_FILE]);
  return utcStamp(seconds === '' ? Date.now() : Number(seconds) * 1000);
}

async function gitUser(ctx: Context): Promise<string> {
  const { stdout } = await new Git(ctx, ctx.cwd).attempt(['config', '--get', 'user.name']);
  return stdout || ctx.env.USER || 'operator';
}
