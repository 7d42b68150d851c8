import { apps } from '../fakes/github/apps.js';
import { ci } from '../fakes/github/ci.js';
import { dispatches } from '../fakes/github/dispatches.js';
import { gitOverHttp } from '../fakes/github/git-http.js';
import { issues } from '../fakes/github/issues.js';
import { pulls } from '../fakes/github/pulls.js';
import { repos } from '../fakes/github/repos.js';
import { FakeGitHub } from '../fakes/github/server.js';
import { mintTeam } from './team.js';

/** A GitHub with all that the Action uses, the organisation `acme` and the user `operator`. */
export async function startGitHub(box) {
  const modules = [gitOverHttp(box.path('github')), repos, issues, pulls, ci, dispatches, apps];
  const github = await FakeGitHub.start(...modules);
  github.addAccount('acme', 'Organization');
  github.addAccount('operator');
  return github;
}

/** Adds a private repo, with the history of the local repo `dir` if one is given. */
export function publish(github, fullName, dir?) {
  const repo = github.addRepo(fullName, { isPrivate: true, collaborators: { operator: 'admin' } });
  if (dir) github.git(fullName, 'fetch', '-q', dir, 'main:main');
  return repo;
}

/** Mints a team and adds it as a repo, without the pinned bundle, which is most of a clone's cost. */
export async function publishTeam(box, github, fullName, options) {
  await mintTeam(box, { ...options, pinned: false });
  return publish(github, fullName, box.path('team'));
}

/** The files that a job summary hands over, as their links would fill them into GitHub's editor. */
export function handedOver(summary) {
  const links = [...summary.matchAll(/\]\((http[^)]+\/new\/[^)]+)\)/g)].map(
    ([, url]) => new URL(url),
  );
  return Object.fromEntries(
    links.map(({ searchParams: query }) => [query.get('filename'), query.get('value')]),
  );
}
