import { connection, GraphqlFailure } from './graphql.js';
import { HttpError } from './server.js';

const notFound = (what) => new GraphqlFailure('NOT_FOUND', `Could not resolve to ${what}.`);
const forbidden = () => new GraphqlFailure('FORBIDDEN', 'Resource not accessible by integration');
const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

/** Issues, their comments, timelines and links by GraphQL. */
export function serveGraphql(github) {
  const visibleRepo = (fullName, token) => {
    const repo = github.repos.get(fullName);
    if (repo && github.allows(token, repo, 'metadata:read')) return repo;
    throw notFound(`a Repository with the name '${fullName}'`);
  };
  const storeOf = (repo, token) => {
    if (github.allows(token, repo, 'issues:read')) return github.issuesOf(repo.fullName);
    throw forbidden();
  };
  const oneIssue = (repo, number, token) => {
    const issue = storeOf(repo, token).issues.get(number);
    if (!issue || issue.isPull) throw notFound(`an Issue with the number of ${number}`);
    return issue;
  };
  const byId = (id, token) => {
    const [, fullName, number] = /^I_(.+)#(\d+)/.exec(id) ?? [];
    return oneIssue(visibleRepo(fullName, token), Number(number), token);
  };
  const node = ({ id }, { token }) => {
    if (id.startsWith('PC_')) return github.pullCommentNode(id, token);
    const issue = byId(id, token);
    const comment = issue.comments.find((each) => id === `${issue.id}/${each.id}`);
    return comment ? commentNode(github, issue, comment) : issueNode(github, issue);
  };
  const link =
    (verb, own, other) =>
    ({ input }, { token }) => {
      const { store, number } = byId(input[own], token);
      if (!github.allows(token, store.repo, 'issues:write', 'triage')) throw forbidden();
      try {
        store.as(token.login)[verb](number, byId(input[other], token));
      } catch (error) {
        throw error instanceof HttpError
          ? new GraphqlFailure('UNPROCESSABLE', error.message)
          : error;
      }
      return {};
    };

  Object.assign(github.resolvers, {
    viewer: (_, { token }) => ({
      login: token.login,
      databaseId: [...github.accounts.keys()].indexOf(token.login) + 1,
    }),
    node,
    nodes: ({ ids }, context) => ids.map((id) => node({ id }, context)),
    addSubIssue: link('adopt', 'subIssueId', 'issueId'),
    addBlockedBy: link('block', 'issueId', 'blockingIssueId'),
    removeBlockedBy: link('unblock', 'issueId', 'blockingIssueId'),
    repository({ owner, name }, { token }) {
      const repo = visibleRepo(`${owner}/${name}`, token);
      return {
        id: `R_${repo.fullName}`,
        nameWithOwner: repo.fullName,
        owner: () => github.resolvers.repositoryOwner({ login: owner }, { token }),
        ref: ({ qualifiedName }) => ({
          refUpdateRule: repo.protectedBranches?.includes(qualifiedName.replace('refs/heads/', ''))
            ? { requiresSignatures: repo.requiresSignatures === true }
            : null,
        }),
        issue: ({ number }) => issueNode(github, oneIssue(repo, number, token)),
        pullRequest({ number }) {
          if (!github.allows(token, repo, 'pull_requests:read')) throw forbidden();
          const served = repo.pulls?.find((each) => each.number === number);
          if (served)
            return { ...github.pullNode(served, token), ...pullFields(github, repo, served) };
          const pull = github.issuesOf(repo.fullName).issues.get(number);
          if (!pull?.isPull) throw notFound(`a PullRequest with the number of ${number}`);
          const state = pull.isMerged ? 'MERGED' : pull.state.toUpperCase();
          return { ...pull, state, url: `${github.url}/${repo.fullName}/pull/${number}` };
        },
        issues({ filterBy = {}, orderBy, ...page }) {
          const wanted = storeOf(repo, token)
            .listed()
            .filter((issue) => matches(issue, filterBy));
          if (orderBy?.direction === 'DESC') wanted.reverse();
          return connection(wanted, page, (issue) => issueNode(github, issue));
        },
      };
    },
  });
}

function pullFields(github, repo, pull) {
  return {
    id: pull.id,
    number: pull.number,
    url: `${github.url}/${repo.fullName}/pull/${pull.number}`,
    state: pull.merged_at ? 'MERGED' : pull.state.toUpperCase(),
    title: pull.title,
    body: pull.body ?? '',
    isDraft: pull.draft,
    createdAt: pull.created_at,
    ...{ headRefOid: pull.headSha, headRefName: pull.head, baseRefName: pull.base },
    statusCheckRollup: (_, { token }) => github.rollupOf?.(repo, pull.headSha, token),
  };
}

function matches(issue, { states, since = '', labels, assignee }) {
  const hasLabel = (name) => issue.labels.some((label) => sameName(label, name));
  return (
    !issue.isPull &&
    issue.updatedAt >= since &&
    (states?.includes(issue.state.toUpperCase()) ?? true) &&
    (labels?.some(hasLabel) ?? true) &&
    (assignee === undefined || issue.assignees.some((login) => sameName(login, assignee)))
  );
}

export function actorNode(github, account) {
  if (!github.accounts.has(account?.login)) return null;
  return { __typename: account.type, login: account.login.replace('[bot]', '') };
}

export function commentNode(github, issue, comment) {
  // The history of an edited comment starts with its first text, and is listed newest first.
  const editors = comment.editors.length > 0 ? [comment.author, ...comment.editors].reverse() : [];
  return {
    ...comment,
    __typename: 'IssueComment',
    id: `${issue.id}/${comment.id}`,
    author: actorNode(github, comment.author),
    editor: actorNode(github, editors[0]),
    userContentEdits: (page) =>
      connection(editors.slice(0, 100), page, (each) => ({ editor: actorNode(github, each) })),
  };
}

function issueNode(github, issue) {
  const { store } = issue;
  // An error in a list of nodes leaves a null there.
  const linked = (other, token) => {
    const need = other.isPull ? 'pull_requests:read' : 'issues:read';
    if (!github.allows(token, other.store.repo, need)) return forbidden();
    return other.isPull ? { __typename: 'PullRequest' } : issueNode(github, other);
  };
  const late = (field) => store.asListed(issue)?.[field] ?? [];
  const open = (issues) => issues.filter(({ state }) => state === 'open').length;
  return {
    ...issue,
    __typename: 'Issue',
    state: issue.state.toUpperCase(),
    url: `${github.url}/${store.repo.fullName}/issues/${issue.number}`,
    repository: { nameWithOwner: store.repo.fullName },
    author: actorNode(github, issue.author),
    assignees: (page) => connection(issue.assignees, page, (login) => ({ login })),
    labels: (page) => connection(issue.labels, page, (name) => ({ name })),
    comments: (page) =>
      connection(issue.comments, page, (each) => commentNode(github, issue, each)),
    parent: (_, { token }) => issue.parent && linked(issue.parent, token),
    subIssues: (page, { token }) => connection(late('subIssues'), page, (it) => linked(it, token)),
    subIssuesSummary: {
      total: issue.subIssues.length,
      completed: issue.subIssues.length - open(issue.subIssues),
    },
    blockedBy: (page, { token }) => connection(issue.blockedBy, page, (it) => linked(it, token)),
    issueDependenciesSummary: {
      blockedBy: open(issue.blockedBy),
      totalBlockedBy: issue.blockedBy.length,
    },
    timelineItems({ itemTypes, ...page }, { token }) {
      const mentions = late('mentions').map((source) => ({
        __typename: 'CrossReferencedEvent',
        isCrossRepository: false,
        source: () => linked(source, token),
      }));
      const typeOf = ({ __typename }) => __typename.replace(/(?<=.)[A-Z]/g, '_$&').toUpperCase();
      const items = [...issue.events, ...mentions].filter((it) => itemTypes.includes(typeOf(it)));
      return connection(items, page, (it) => ({ ...it, actor: actorNode(github, it.actor) }));
    },
    projectItems: (page, { token }) => connection(github.cardsOf(issue, token), page),
  };
}
