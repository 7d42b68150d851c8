import { graphql } from './graphql.js';
import { serveGraphql } from './issue-graph.js';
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
  const all = (repo) => github.issuesOf(repo.fullName).listed();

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
  github.route(`GET ${REPO}/issues/events`, 'issues:read', ({ repo }) =>
    all(repo)
      .flatMap((issue) => issue.events.map(({ id }) => ({ id, issue: restIssue(issue) })))
      .sort((a, b) => b.id - a.id),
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
      return handler(github.issuesOf(request.repo.fullName).as(request.token.login), request);
    });

  write(`POST ${REPO}/issues`, 'read', (store, { token, repo, body }) => {
    // GitHub drops the labels of someone who may not set them, without a word.
    const { labels, assignees } = github.allows(token, repo, 'issues:write') ? body : {};
    const fields = { title: body.title, body: body.body, labels, assignees };
    return restIssue(store.get(store.file(token.login, fields)));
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

function restIssue(issue) {
  const { id, number, title, body, state, labels, comments, updatedAt, isPull, author } = issue;
  return {
    user: author,
    ...{ node_id: id, number, title, body, state, updated_at: updatedAt },
    labels: labels.map((name) => ({ name })),
    comments: comments.length,
    ...(isPull && { pull_request: {} }),
  };
}
