import { connection, graphql, GraphqlFailure } from './graphql.js';
import { IssueStore } from './issue-store.js';
import { HttpError } from './server.js';

const REPO = '/repos/{owner}/{repo}';
const ISSUE = `${REPO}/issues/{number}`;

/** Issues, comments, labels and collaborators, by REST and GraphQL. Adds `github.issuesOf(name)`. */
export function issues(github) {
  github.issuesOf = (fullName) => {
    const repo = github.repos.get(fullName);
    return (repo.issueStore ??= new IssueStore(github, repo));
  };
  graphql(github);
  serveReads(github);
  serveWrites(github);
  serveGraphql(github);
}

function serveReads(github) {
  const newestFirst = (items, { sort }) =>
    items.sort((a, b) => (sort === 'updated' ? b.tick - a.tick : 0));
  const all = (repo) => [...github.issuesOf(repo.fullName).issues.values()];

  github.route(`GET ${REPO}/issues`, 'issues:read', ({ repo, query }) => {
    const wanted = all(repo).filter(({ state }) => [state, 'all'].includes(query.state ?? 'open'));
    return newestFirst(wanted.reverse(), query).map(restIssue);
  });
  github.route(`GET ${REPO}/issues/comments`, 'issues:read', ({ repo, query }) =>
    newestFirst(
      all(repo).flatMap(({ comments }) => comments),
      query,
    ).map(({ id, number, body, updatedAt }) => ({
      id,
      body,
      updated_at: updatedAt,
      issue_url: `${github.url}/repos/${repo.fullName}/issues/${number}`,
    })),
  );
  github.route(
    `GET ${REPO}/labels`,
    'issues:read',
    ({ repo }) => github.issuesOf(repo.fullName).labels,
  );
  github.route(
    `GET ${REPO}/collaborators/{login}/permission`,
    'metadata:read',
    ({ repo, token, params }) => {
      if (!github.allows(token, repo, 'metadata:write')) {
        throw new HttpError(403, 'Must have push access to view collaborator permission.');
      }
      if (!github.accounts.has(params.login))
        throw new HttpError(404, `${params.login} is not a user`);
      const role = github.roleOf(params.login, repo);
      return { permission: role === 'triage' ? 'read' : role, role_name: role };
    },
  );
}

function serveWrites(github) {
  const write = (route, role, handler) =>
    github.route(route, undefined, (request) => {
      github.demand(request.token, request.repo, 'issues:write', role);
      return handler(github.issuesOf(request.repo.fullName), request);
    });

  write(`POST ${REPO}/issues`, 'read', (store, { token, repo, body }) => {
    // GitHub drops the labels of someone who may not set them, without a word.
    const labels = github.allows(token, repo, 'issues:write') ? body.labels : [];
    return restIssue(
      store.get(store.file(token.login, { title: body.title, body: body.body, labels })),
    );
  });
  write(`POST ${ISSUE}/comments`, 'read', (store, { token, params, body }) => ({
    id: store.comment(token.login, params.number, body.body).id,
  }));
  write(`PATCH ${ISSUE}`, 'triage', (store, { params, body }) => {
    store.edit(params.number, body);
    return restIssue(store.get(params.number));
  });
  write(`POST ${ISSUE}/labels`, 'triage', (store, { params, body }) => {
    store.label(params.number, ...body.labels);
    return restIssue(store.get(params.number)).labels;
  });
  write(`DELETE ${ISSUE}/labels/{name}`, 'triage', (store, { params }) => {
    store.unlabel(params.number, params.name);
    return restIssue(store.get(params.number)).labels;
  });
  write(`POST ${REPO}/labels`, 'write', (store, { body }) => store.addLabel(body));
}

function restIssue({ id, number, title, body, state, labels, comments, updatedAt, isPull }) {
  return {
    ...{ node_id: id, number, title, body, state, updated_at: updatedAt },
    labels: labels.map((name) => ({ name })),
    comments: comments.length,
    ...(isPull && { pull_request: {} }),
  };
}

function serveGraphql(github) {
  const notFound = (what) => new GraphqlFailure('NOT_FOUND', `Could not resolve to ${what}.`);
  const visibleRepo = (fullName, token) => {
    const repo = github.repos.get(fullName);
    if (repo && github.allows(token, repo, 'metadata:read')) return repo;
    throw notFound(`a Repository with the name '${fullName}'`);
  };
  const storeOf = (repo, token) => {
    if (github.allows(token, repo, 'issues:read')) return github.issuesOf(repo.fullName).issues;
    throw new GraphqlFailure('FORBIDDEN', 'Resource not accessible by integration');
  };
  const oneIssue = (repo, number, token) => {
    const issue = storeOf(repo, token).get(number);
    if (!issue || issue.isPull) throw notFound(`an Issue with the number of ${number}`);
    return issueNode(github, repo, issue);
  };
  const node = ({ id }, { token }) => {
    const [, fullName, number] = /^I_(.+)#(\d+)$/.exec(id) ?? [];
    return oneIssue(visibleRepo(fullName, token), Number(number), token);
  };

  Object.assign(github.resolvers, {
    viewer: (_, { token }) => ({ login: token.login }),
    node,
    nodes: ({ ids }, context) => ids.map((id) => node({ id }, context)),
    repository({ owner, name }, { token }) {
      const repo = visibleRepo(`${owner}/${name}`, token);
      return {
        id: `R_${repo.fullName}`,
        owner: () => github.resolvers.repositoryOwner({ login: owner }, { token }),
        issue: ({ number }) => oneIssue(repo, number, token),
        issues({ filterBy: { states, since = '' } = {}, ...page }) {
          const wanted = [...storeOf(repo, token).values()].filter(
            ({ isPull, state, updatedAt }) =>
              !isPull && updatedAt >= since && (states?.includes(state.toUpperCase()) ?? true),
          );
          return connection(wanted, page, (issue) => issueNode(github, repo, issue));
        },
      };
    },
  });
}

function issueNode(github, repo, issue) {
  const actor = ({ login, type }) =>
    github.accounts.has(login) ? { __typename: type, login: login.replace('[bot]', '') } : null;
  return {
    ...issue,
    __typename: 'Issue',
    state: issue.state.toUpperCase(),
    url: `${github.url}/${repo.fullName}/issues/${issue.number}`,
    author: actor(issue.author),
    assignees: (page) => connection(issue.assignees ?? [], page, (login) => ({ login })),
    labels: (page) => connection(issue.labels, page, (name) => ({ name })),
    comments: (page) =>
      connection(issue.comments, page, (each) => ({ ...each, author: actor(each.author) })),
    timelineItems: (page) => connection(issue.events, page),
    projectItems: (page, { token }) => connection(github.cardsOf(issue, token), page),
  };
}
