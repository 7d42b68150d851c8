import { hasStatus } from '../client.js';
import type { NewIssue } from '../../../board/board.js';
import { labelsFor } from '../../../board/labels.js';
import { type Priority, priorityOfLabel } from '../../../board/priority.js';
import type { Project } from './project.js';
import { labelsOn, type RawIssue, statusLabels } from './raw-issue.js';
import { type GitHubIssue, statusOn } from './read-issue.js';
import { REPO, type Repo, toWrite } from '../repo.js';

const ISSUE = `${REPO}/issues/{issue_number}`;

/** The single writes that a change is made of. */
export class Writer {
  constructor(
    private readonly repo: Repo,
    private readonly project: Project | undefined,
  ) {}

  /** The status starts as a label even with a Project, so that the issue is never seen without. */
  async file(issue: NewIssue): Promise<number> {
    const fields = {
      title: issue.title,
      body: issue.body,
      labels: labelsFor(issue),
      assignees: issue.assignee === undefined ? undefined : [issue.assignee],
    };
    const filed = await this.send<{ number: number }>(
      `POST ${REPO}/issues`,
      fields,
      'file an issue',
    );
    return filed.number;
  }

  async comment(issue_number: number, body: string): Promise<void> {
    await this.send(
      `POST ${ISSUE}/comments`,
      { issue_number, body },
      `comment on #${issue_number}`,
    );
  }

  async close(issue_number: number, state_reason: 'completed' | 'not_planned'): Promise<void> {
    const fields = { issue_number, state: 'closed', state_reason };
    await this.send(`PATCH ${ISSUE}`, fields, `close #${issue_number}`);
  }

  async reopen(issue_number: number, label?: string): Promise<void> {
    await this.relabel(issue_number, [], label);
    await this.send(`PATCH ${ISSUE}`, { issue_number, state: 'open' }, `reopen #${issue_number}`);
  }

  async rewrite(issue_number: number, text: { title?: string; body?: string }): Promise<void> {
    await this.send(`PATCH ${ISSUE}`, { issue_number, ...text }, `edit #${issue_number}`);
  }

  async setPriority(raw: RawIssue, priority: Priority): Promise<void> {
    const labels = labelsOn(raw).filter((label) => priorityOfLabel(label) !== undefined);
    await this.relabel(raw.number, labels, `priority/${priority}`);
  }

  /** Shows a `Parent:` line as a sub-issue. */
  addSubIssue(parentId: string, childId: string): Promise<void> {
    return this.mirror('addSubIssue', { issueId: parentId, subIssueId: childId });
  }

  /** Shows a `Depends on:` line as a link. */
  addBlocker(issueId: string, blockingIssueId: string): Promise<void> {
    return this.mirror('addBlockedBy', { issueId, blockingIssueId });
  }

  removeBlocker(issueId: string, blockingIssueId: string): Promise<void> {
    return this.mutate('removeBlockedBy', { issueId, blockingIssueId });
  }

  /** The first write that shows is the move; the rest tidies up. Nothing is written twice. */
  async move({ raw, card }: GitHubIssue, status: string | undefined): Promise<void> {
    const { project } = this;
    if (project) {
      const cardId = card?.id ?? (await project.addCard(raw.id));
      if (status !== undefined && status !== statusOn(card)) await project.moveCard(cardId, status);
    }
    const wanted = project || status === undefined ? undefined : `status/${status}`;
    await this.relabel(raw.number, statusLabels(raw), wanted);
  }

  /** The line is what counts, so a link that GitHub refuses, such as a 101st child, stops nothing. */
  private async mirror(mutation: string, input: object): Promise<void> {
    try {
      await this.mutate(mutation, input);
    } catch (error) {
      if (!hasStatus(error, 403, 404, 422)) throw error;
    }
  }

  private async mutate(name: string, input: object): Promise<void> {
    const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
    await this.repo.api.graphql(
      `mutation ($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`,
      { input },
      toWrite(this.repo, 'link issues'),
    );
  }

  /** Adds `wanted`, if there is one, and then takes the others of `present` off. */
  private async relabel(issue_number: number, present: string[], wanted?: string): Promise<void> {
    const isWanted = (label: string): boolean => label.toLowerCase() === wanted?.toLowerCase();
    if (wanted && !present.some(isWanted)) {
      const fields = { issue_number, labels: [wanted] };
      await this.send(`POST ${ISSUE}/labels`, fields, `label #${issue_number}`);
    }
    for (const name of present) if (!isWanted(name)) await this.unlabel(issue_number, name);
  }

  private async unlabel(issue_number: number, name: string): Promise<void> {
    try {
      await this.send(
        `DELETE ${ISSUE}/labels/{name}`,
        { issue_number, name },
        `label #${issue_number}`,
      );
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  private send<T>(route: string, fields: object, what: string): Promise<T> {
    return this.repo.api.rest<T>(route, { ...this.repo.at, ...fields }, toWrite(this.repo, what));
  }
}
