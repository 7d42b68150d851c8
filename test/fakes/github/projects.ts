import { connection, GraphqlFailure } from './graphql.js';

/** A Project with a Status field. Tests call it to act as a person in the browser. */
class FakeProject {
  /** By the issue's id: { id, optionId, updatedAt }. */
  cards = new Map();
  options = [];
  #lastOption = 0;

  constructor(github, owner, number, title) {
    Object.assign(this, { github, owner, number, title, id: `PVT_${owner}_${number}` });
    this.setOptions(['Todo', 'In Progress', 'Done'].map((name) => ({ name })));
  }

  /** As on GitHub, an option that comes without its id is a new one, and the old one's cards clear. */
  setOptions(options) {
    this.options = options.map((option) => ({
      ...{ color: 'GRAY', description: '', ...option },
      id: option.id ?? `option-${++this.#lastOption}`,
    }));
  }

  /** GitHub's default automation puts a new card in Todo. */
  addCard(issueId) {
    if (!this.cards.has(issueId)) {
      this.cards.set(issueId, { id: `PVTI_${issueId}` });
      this.move(issueId, 'Todo');
    }
    return this.cards.get(issueId);
  }

  move(issueId, status) {
    const optionId = this.options.find(({ name }) => name === status)?.id;
    Object.assign(this.addCard(issueId), { optionId, updatedAt: this.github.now() });
  }

  statusOf(issueId) {
    return this.options.find(({ id }) => id === this.cards.get(issueId)?.optionId)?.name;
  }
}

/**
 * Projects of users and organizations; install it after `issues`. A token needs the permission
 * `projects`, and an App's reaches only an organization's. Adds `projects` and `addProject`.
 */
export function projects(github) {
  github.projects = [];
  github.addProject = (owner, title) => {
    const number = github.projects.filter((project) => project.owner === owner).length + 1;
    github.projects.push(new FakeProject(github, owner, number, title));
    return github.projects.at(-1);
  };
  github.cardsOf = (issue, token) =>
    github.projects
      .filter(
        (project) => project.cards.has(issue.id) && mayUse(github, token, project.owner, 'read'),
      )
      .map((project) => cardNode(project, issue.id));
  Object.assign(github.resolvers, queries(github), mutations(github));
}

function mayUse(github, token, owner, level) {
  if (!github.grants(token, `projects:${level}`)) return false;
  if (github.accounts.get(owner).type === 'Organization') return true;
  return (
    !token.isApp &&
    [...github.repos.values()].some(
      (repo) => repo.owner === owner && github.allows(token, repo, 'metadata:write'),
    )
  );
}

function queries(github) {
  return {
    repositoryOwner({ login }, { token }) {
      if (!github.accounts.has(login)) return null;
      const visible = github.projects.filter(
        ({ owner }) => owner === login && mayUse(github, token, login, 'read'),
      );
      return {
        __typename: github.accounts.get(login).type,
        id: `O_${login}`,
        projectsV2: (page) => connection(visible, page, projectNode),
        projectV2({ number }) {
          const project = visible.find((each) => each.number === number);
          if (project) return projectNode(project);
          throw new GraphqlFailure(
            'NOT_FOUND',
            `Could not resolve to a ProjectV2 with the number ${number}.`,
          );
        },
      };
    },
  };
}

function mutations(github) {
  const demand = (token, owner) => {
    if (mayUse(github, token, owner, 'write')) return;
    throw new GraphqlFailure('FORBIDDEN', 'Resource not accessible by integration');
  };
  const writable = (id, token) => {
    const project = found(
      github.projects.find((each) => [each.id, `${each.id}_status`].includes(id)),
      id,
    );
    demand(token, project.owner);
    return project;
  };
  return {
    createProjectV2({ input }, { token }) {
      const owner = input.ownerId.replace('O_', '');
      demand(token, owner);
      return { projectV2: projectNode(github.addProject(owner, input.title)) };
    },
    addProjectV2ItemById({ input }, context) {
      const { id } = github.resolvers.node({ id: input.contentId }, context);
      return { item: writable(input.projectId, context.token).addCard(id) };
    },
    updateProjectV2Field({ input }, { token }) {
      writable(input.fieldId, token).setOptions(input.singleSelectOptions);
      return {};
    },
    updateProjectV2ItemFieldValue({ input }, { token }) {
      const project = writable(input.fieldId, token);
      const [issueId] = found(
        [...project.cards].find(([, card]) => card.id === input.itemId),
        input.itemId,
      );
      const option = project.options.find(({ id }) => id === input.value.singleSelectOptionId);
      if (!option)
        throw new GraphqlFailure(
          'VALIDATION',
          'The single select option Id does not belong to the field',
        );
      project.move(issueId, option.name);
      return {};
    },
  };
}

function found(node, id) {
  if (node) return node;
  throw new GraphqlFailure(
    'NOT_FOUND',
    `Could not resolve to a node with the global id of '${id}'`,
  );
}

function projectNode({ github, id, owner, number, title, cards, options }) {
  return {
    ...{ id, number, title, closed: false, url: `${github.url}/users/${owner}/projects/${number}` },
    items: (page) => connection([...cards.values()], page),
    field: () => ({ __typename: 'ProjectV2SingleSelectField', id: `${id}_status`, options }),
  };
}

function cardNode(project, issueId) {
  const { id, updatedAt } = project.cards.get(issueId);
  const name = project.statusOf(issueId);
  return {
    id,
    project: { id: project.id },
    fieldValueByName: () =>
      name && { __typename: 'ProjectV2ItemFieldSingleSelectValue', name, updatedAt },
  };
}
