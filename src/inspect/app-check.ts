import { type RepoName, repositoryAt } from '../hosts/github/server.js';
import type { Context } from '../support/context.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { ACCESS, type Access, appOf, loginOf } from '../hosts/github/app.js';
import { PROJECT_TOKEN_VARIABLE } from '../support/secrets.js';
import { boardRepo } from '../team/open-board.js';
import type { Team } from '../team/team.js';
import { type Diagnosis, failed, ok, warning } from './check.js';

/** Without these a gate cannot read CI, and says so. */
const ONLY_FOR_CI = ['checks', 'statuses', 'actions'];

/** Whether the team's App is installed on each repo that the team uses, and may do its work there. */
export async function checkApp(ctx: Context, team: Team): Promise<Diagnosis> {
  const app = appOf(ctx);
  const uses = usesOf(ctx, team);
  if (!app || uses.length === 0)
    return warning('No repo of this team is on GitHub, so it is not used.');
  const warnings: string[] = [];
  let login = '';
  for (const [at, access] of uses) {
    const installation = await app.installation(at);
    login = loginOf(installation);
    const lacking = Object.entries(ACCESS[access]).filter(
      ([name, level]) => ![level, 'write', 'admin'].includes(installation.permissions[name] ?? ''),
    );
    const named = lacking.map(([name, level]) => `'${name}: ${level}'`).join(', ');
    const problem = `${login} lacks ${named} on ${at.owner}/${at.repo}. Grant that in the App's settings, and accept it at ${installation.html_url}`;
    if (lacking.some(([name]) => !ONLY_FOR_CI.includes(name))) return failed(problem);
    if (lacking.length > 0) warnings.push(problem);
    await app.tokens(at, access).get();
  }
  const { board, github } = team.config;
  if (
    board === 'github' &&
    !github.team_logins.some((each) => each.toLowerCase() === login.toLowerCase())
  ) {
    warnings.push(
      `No other token would know ${login}'s comments for the team's. Add it to github.team_logins in ${TEAM_CONFIG_FILE}, as 'botminter board setup' does.`,
    );
  }
  const repos = new Set(uses.map(([at]) => `${at.owner}/${at.repo}`));
  return warnings.length > 0
    ? warning(warnings.join(' '))
    : ok(`${login} is installed on ${[...repos].join(', ')}.`);
}

function usesOf(ctx: Context, { home, config }: Team): [RepoName, Access][] {
  const projects = ctx.env[PROJECT_TOKEN_VARIABLE] ? [] : Object.values(config.projects);
  const board = config.board === 'github' ? boardRepo(ctx, home, config) : undefined;
  const uses: [RepoName | undefined, Access][] = [
    [repositoryAt(ctx.env, home.url), 'push'],
    [board?.at, board?.project ? 'board-with-project' : 'board'],
    ...projects.map(({ url = '' }): [RepoName | undefined, Access] => [
      repositoryAt(ctx.env, url),
      'pulls',
    ]),
  ];
  return uses.flatMap(([at, access]) => (at ? [[at, access]] : []));
}
