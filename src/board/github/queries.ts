import { hasStatus } from '../../support/github.js';
import { hasPrefix } from '../labels.js';
import { allNodes, type Page, PAGE_INFO, type Repo, toRead } from './repo.js';

/** Null for an account that was deleted. */
export type Actor = { __typename: string; login: string } | null;

export interface Card {
  id: string;
  project: { id: string };
  status: { name?: string; updatedAt?: string } | null;
}

/** Enough of an issue to tell whether it has changed. */
export interface Listed {
  id: string;
  number: number;
  updatedAt: string;
  comments: { totalCount: number };
  projectItems?: { nodes: (Card | null)[] };
}

interface RawComment {
  author: Actor;
  createdAt: string;
  body: string;
}

export interface RawIssue extends Listed {
  title: string;
  body: string;
  state: 'OPEN' | 'CLOSED';
  url: string;
  createdAt: string;
  author: Actor;
  assignees: { nodes: { login: string }[] };
  labels: { nodes: { name: string }[] };
  comments: Page<RawComment> & { totalCount: number };
  /** Read only where several status labels leave the status in doubt. */
  events?: IssueEvent[];
}

/** A label was added or, without one, the issue was reopened. */
interface IssueEvent {
  createdAt: string;
  label?: { name: string };
}

// Larger batches of long threads run into GraphQL's ten-second limit.
const BATCH = 25;
const AUTHOR = 'author { __typename login }';
const COMMENTS = `totalCount nodes { ${AUTHOR} createdAt body } ${PAGE_INFO}`;
const CARDS = `projectItems(first: 20) { nodes { id project { id }
  status: fieldValueByName(name: "Status") {
    ... on ProjectV2ItemFieldSingleSelectValue { name updatedAt } } } }`;

/** Asking for cards needs a scope that a board of labels does without. */
function listedFields({ project }: Repo): string {
  return `id number updatedAt ${project ? CARDS : ''}`;
}

function issueFields(repo: Repo): string {
  return `${listedFields(repo)} title body state url createdAt ${AUTHOR}
    assignees(first: 1) { nodes { login } }
    labels(first: 100) { nodes { name } }
    comments(first: 100) { ${COMMENTS} }`;
}

/** Also proves that the token can see the repo. */
export async function readViewer(repo: Repo): Promise<string> {
  const { viewer } = await repo.api.graphql<{ viewer: { login: string } }>(
    `query ($owner: String!, $repo: String!) {
      viewer { login } repository(owner: $owner, name: $repo) { id } }`,
    repo.at,
    toRead(repo),
  );
  return viewer.login;
}

/** The open issues or, with `since`, all that have changed from then on. No pull requests. */
export function listIssues(repo: Repo, since?: string): Promise<Listed[]> {
  const query = `query ($owner: String!, $repo: String!, $filter: IssueFilters, $after: String) {
    repository(owner: $owner, name: $repo) {
      issues(first: 100, after: $after, filterBy: $filter, orderBy: { field: CREATED_AT, direction: ASC }) {
        nodes { ${listedFields(repo)} comments { totalCount } } ${PAGE_INFO} } } }`;
  const filter = since ? { since } : { states: ['OPEN'] };
  return allNodes(async (after) => {
    const { repository } = await repo.api.graphql<{ repository: { issues: Page<Listed> } }>(
      query,
      { ...repo.at, filter, after },
      toRead(repo),
    );
    return repository.issues;
  });
}

export async function* fetchIssues(
  repo: Repo,
  listed: readonly Listed[],
): AsyncGenerator<RawIssue> {
  for (let start = 0; start < listed.length; start += BATCH) {
    const { nodes } = await repo.api.graphql<{ nodes: RawIssue[] }>(
      `query ($ids: [ID!]!) { nodes(ids: $ids) { ... on Issue { ${issueFields(repo)} } } }`,
      { ids: listed.slice(start, start + BATCH).map(({ id }) => id) },
      toRead(repo),
    );
    for (const issue of nodes) yield await complete(repo, issue);
  }
}

export async function fetchIssue(repo: Repo, number: number): Promise<RawIssue | undefined> {
  if (number >= 2 ** 31) return undefined;
  try {
    const { repository } = await repo.api.graphql<{ repository: { issue: RawIssue } }>(
      `query ($owner: String!, $repo: String!, $number: Int!) {
        repository(owner: $owner, name: $repo) { issue(number: $number) { ${issueFields(repo)} } } }`,
      { ...repo.at, number },
      toRead(repo),
    );
    return await complete(repo, repository.issue);
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    // A repo that the token has lost sight of is no deleted issue.
    await readViewer(repo);
    return undefined;
  }
}

/** The newest events, oldest first. */
export async function fetchEvents(repo: Repo, { id }: Listed): Promise<IssueEvent[]> {
  const { node } = await repo.api.graphql<{ node: { timelineItems: { nodes: IssueEvent[] } } }>(
    `query ($id: ID!) { node(id: $id) { ... on Issue {
      timelineItems(last: 100, itemTypes: [LABELED_EVENT, REOPENED_EVENT]) { nodes {
        ... on LabeledEvent { createdAt label { name } } ... on ReopenedEvent { createdAt } } } } } }`,
    { id },
    toRead(repo),
  );
  return node.timelineItems.nodes;
}

export function statusLabels({ labels }: RawIssue): string[] {
  return labels.nodes.map(({ name }) => name).filter((name) => hasPrefix(name, 'status'));
}

async function complete(repo: Repo, issue: RawIssue): Promise<RawIssue> {
  issue.comments.nodes = await allNodes(async (after) => {
    const { node } = await repo.api.graphql<{ node: { comments: Page<RawComment> } }>(
      `query ($id: ID!, $after: String) {
        node(id: $id) { ... on Issue { comments(first: 100, after: $after) { ${COMMENTS} } } } }`,
      { id: issue.id, after },
      toRead(repo),
    );
    return node.comments;
  }, issue.comments);
  if (statusLabels(issue).length > 1) issue.events = await fetchEvents(repo, issue);
  return issue;
}
