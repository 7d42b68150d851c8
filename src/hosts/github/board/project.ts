import { UserError } from '../../../support/errors.js';
import type { GitHub } from '../client.js';
import { type ProjectRef, toUseProjects } from '../repo.js';

interface StatusOption {
  id: string;
  name: string;
  color: string;
  description: string;
}

interface ProjectInfo {
  id: string;
  url: string;
  items: { totalCount: number };
  /** Without options if the field is no single select. */
  field: { id?: string; options?: StatusOption[] } | null;
}

/** A user's or an organization's Project, and its Status field. */
export class Project {
  private cached: ProjectInfo | undefined;

  constructor(
    private readonly api: GitHub,
    private readonly ref: ProjectRef,
  ) {}

  get name(): string {
    return `project ${this.ref.number} of ${this.ref.owner}`;
  }

  async info(): Promise<ProjectInfo> {
    return this.cached ?? this.reload();
  }

  async reload(): Promise<ProjectInfo> {
    const { repositoryOwner } = await this.api.graphql<{
      repositoryOwner: { projectV2: ProjectInfo } | null;
    }>(
      `query ($owner: String!, $number: Int!) { repositoryOwner(login: $owner) { ... on ProjectV2Owner {
        projectV2(number: $number) { id url items { totalCount } field(name: "Status") {
          ... on ProjectV2SingleSelectField { id options { id name color description } } } } } } }`,
      { ...this.ref },
      toUseProjects(`read ${this.name}`),
    );
    if (!repositoryOwner) {
      throw new UserError(
        `GitHub has no account '${this.ref.owner}'. Correct github.project in botminter.yml.`,
      );
    }
    return (this.cached = repositoryOwner.projectV2);
  }

  /** Looks again before it gives up, as the option may be newer than the cached ids. */
  async optionFor(status: string): Promise<StatusOption> {
    const find = ({ field }: ProjectInfo): StatusOption | undefined =>
      field?.options?.find(({ name }) => name === status);
    const option = find(await this.info()) ?? find(await this.reload());
    if (option) return option;
    throw new UserError(
      `The Status field of ${this.name} has no option '${status}'. Run 'botminter board setup'.`,
    );
  }

  /** Returns the id of the issue's card, also if it has one already. */
  async addCard(issueId: string): Promise<string> {
    const { added } = await this.mutate<{ added: { item: { id: string } } }>(
      `mutation ($input: AddProjectV2ItemByIdInput!) { added: addProjectV2ItemById(input: $input) { item { id } } }`,
      { projectId: (await this.info()).id, contentId: issueId },
    );
    return added.item.id;
  }

  async moveCard(itemId: string, status: string): Promise<void> {
    const option = await this.optionFor(status);
    const { id, field } = await this.info();
    await this.mutate(
      `mutation ($input: UpdateProjectV2ItemFieldValueInput!) {
        updateProjectV2ItemFieldValue(input: $input) { clientMutationId } }`,
      { projectId: id, itemId, fieldId: field?.id, value: { singleSelectOptionId: option.id } },
    );
  }

  /** Replaces all options. One that is sent without its id loses its cards. */
  async setOptions(options: (Omit<StatusOption, 'id'> & { id?: string })[]): Promise<void> {
    await this.mutate(
      `mutation ($input: UpdateProjectV2FieldInput!) { updateProjectV2Field(input: $input) { clientMutationId } }`,
      { fieldId: (await this.info()).field?.id, singleSelectOptions: options },
    );
    this.cached = undefined;
  }

  private async mutate<T>(mutation: string, input: Record<string, unknown>): Promise<T> {
    try {
      return await this.api.graphql<T>(mutation, { input }, toUseProjects(`change ${this.name}`));
    } catch (error) {
      // Someone may have made an option anew, under another id.
      this.cached = undefined;
      throw error;
    }
  }
}
