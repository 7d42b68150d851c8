import { HttpError } from './server.js';

/** Looking up accounts and repos, and creating repos. */
export function repos(github) {
  const jsonOf = (repo) => ({
    full_name: repo.fullName,
    private: repo.isPrivate,
    default_branch: repo.defaultBranch ?? 'main',
  });

  const create = (owner, { body, token }) => {
    if (!github.grants(token, 'administration:write')) {
      const by = token.isApp ? 'integration' : 'personal access token';
      throw new HttpError(403, `Resource not accessible by ${by}`);
    }
    const fullName = `${owner}/${body.name}`;
    if (github.repos.has(fullName)) {
      throw new HttpError(422, 'Repository creation failed: name already exists on this account');
    }
    const collaborators = { [token.login]: 'admin' };
    return jsonOf(github.addRepo(fullName, { isPrivate: body.private === true, collaborators }));
  };

  const person = (token) => {
    if (token.isApp) throw new HttpError(403, 'Resource not accessible by integration');
    return github.accounts.get(token.login);
  };

  const account = (login, type?) => {
    const found = github.accounts.get(login);
    if (!found || (type && found.type !== type)) throw new HttpError(404, 'Not Found');
    return found;
  };

  github.route('GET /repos/{owner}/{repo}', 'metadata:read', ({ repo }) => jsonOf(repo));
  github.route('GET /user', undefined, ({ token }) => person(token));
  github.route('GET /users/{login}', undefined, ({ params }) => account(params.login));
  github.route('POST /user/repos', undefined, (request) =>
    create(person(request.token).login, request),
  );
  github.route('POST /orgs/{org}/repos', undefined, (request) =>
    create(account(request.params.org, 'Organization').login, request),
  );
}
