import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../helpers/sandbox.js';

/** Thrown by a resolver. GitHub reports it with HTTP 200. */
export class GraphqlFailure extends Error {
  constructor(type, message) {
    super(message);
    this.type = type;
  }
}

const engines = new Map();
// What an older Enterprise Server lacks.
const NEWER =
  /^(parent|issueType|subIssues|subIssuesSummary|blockedBy|issueDependenciesSummary|addSubIssue|(add|remove)BlockedBy|ParentIssueAddedEvent|PARENT_ISSUE_ADDED_EVENT)$/;

/** Loaded with the first query, as it takes a while. */
async function loadEngine(isOld) {
  const graphql = await import('graphql');
  const file = join(ROOT, 'node_modules/@octokit/graphql-schema/schema.json');
  const json = JSON.parse(
    readFileSync(file, 'utf8'),
    isOld
      ? (_, value) =>
          Array.isArray(value) ? value.filter((item) => !NEWER.test(item?.name)) : value
      : undefined,
  );
  const schema = graphql.buildClientSchema(json.data ?? json, { assumeValid: true });
  const checked = new Map();
  const check = (query) => {
    if (!checked.has(query)) {
      const document = graphql.parse(query);
      checked.set(query, { document, errors: graphql.validate(schema, document) });
    }
    return checked.get(query);
  };
  return { check, execute: (args) => withoutStacks(() => graphql.execute({ schema, ...args })) };
}

/** Each look for an issue that is not there is an error, whose stack Jest would map to the source. */
function withoutStacks(work) {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/**
 * Serves /graphql against GitHub's published schema. Modules add root fields to `github.resolvers`;
 * each gets its arguments and { token }. With `github.isOldServer`, there are no sub-issues, dependencies or types.
 */
export function graphql(github) {
  github.resolvers = {};
  github.route('POST /graphql', undefined, async ({ body, token, reply }) => {
    const { isOldServer = false } = github;
    if (!engines.has(isOldServer)) engines.set(isOldServer, loadEngine(isOldServer));
    const { check, execute } = await engines.get(isOldServer);
    const { document, errors } = check(body.query);
    if (errors.length > 0) return { errors };
    const variableValues = body.variables ?? {};
    reply.cost = Math.max(
      1,
      Math.round(fetchesOf(document.definitions[0], variableValues, document) / 100),
    );
    const result = await execute({
      document,
      variableValues,
      rootValue: github.resolvers,
      contextValue: { token },
    });
    const failures = result.errors?.map(({ message, path, originalError }) => ({
      type: originalError?.type,
      path,
      message,
    }));
    return { data: result.data, errors: failures };
  });
}

/** GitHub's way to price a query: a fetch for each connection, as if every page were full. */
function fetchesOf(node, variables, document, parents = 1) {
  if (node.kind === 'FragmentSpread') {
    const fragment = document.definitions.find(({ name }) => name?.value === node.name.value);
    return fetchesOf(fragment, variables, document, parents);
  }
  const argument = (...names) => {
    const value = node.arguments?.find(({ name }) => names.includes(name.value))?.value;
    return value?.kind === 'Variable' ? variables[value.name.value] : value?.value;
  };
  const pageSize = Number(argument('first', 'last') ?? 0);
  const each = parents * (pageSize || argument('ids')?.length || 1);
  return (node.selectionSet?.selections ?? []).reduce(
    (sum, child) => sum + fetchesOf(child, variables, document, each),
    pageSize > 0 ? parents : 0,
  );
}

/** One page of a connection. `view` turns an item into its node. */
export function connection(items, { first, last, after }, view = (item) => item) {
  const size = first ?? last;
  if (size > 100) {
    throw new GraphqlFailure(
      'EXCESSIVE_PAGINATION',
      `Requesting ${size} records exceeds the limit of 100 records.`,
    );
  }
  const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
  return {
    totalCount: items.length,
    pageInfo: { hasNextPage: start + size < items.length, endCursor: String(start + size) },
    nodes() {
      if (size) return items.slice(start, start + size).map(view);
      throw new GraphqlFailure(
        'MISSING_PAGINATION_BOUNDARIES',
        'You must provide a `first` or `last` value.',
      );
    },
  };
}
