import { hasStatus } from '../../support/github.js';
import { oneLine } from '../../support/text.js';
import type { NewIssue } from '../board.js';
import { labelsFor } from '../labels.js';
import type { Marker } from '../markup.js';
import { formatBody } from './bodies.js';
import type { Project } from './project.js';
import { statusLabels } from './queries.js';
import { type GitHubIssue, statusOn } from './read-issue.js';
import { REPO, type Repo, toWrite } from './repo.js';

const ISSUE = `${REPO}/issues/{issue_number}`;

/** The single writes that a change is made of. */
export class Writer {
  constructor(
    private readonly repo: Repo,
    private readonly project: Project | undefined,
  ) {}

  /** The status starts as a label even with a Project, so that the issue is never seen without. */
  async file(issue: NewIssue & { marker?: Marker }): Promise<number> {
    const fields = {
      title: oneLine(issue.title),
      body: formatBody(issue),
      labels: labelsFor(issue),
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

  async close(issue_number: number): Promise<void> {
    const fields = { issue_number, state: 'closed', state_reason: 'completed' };
    await this.send(`PATCH ${ISSUE}`, fields, `close #${issue_number}`);
  }

  /** The first write that shows is the move; the rest tidies up. Nothing is written twice. */
  async move({ raw, card }: GitHubIssue, status: string | undefined): Promise<void> {
    const { project } = this;
    const labels = statusLabels(raw);
    const wanted = project || status === undefined ? undefined : `status/${status}`;
    const isWanted = (label: string): boolean => label.toLowerCase() === wanted?.toLowerCase();
    if (project) {
      const cardId = card?.id ?? (await project.addCard(raw.id));
      if (status !== undefined && status !== statusOn(card)) await project.moveCard(cardId, status);
    } else if (wanted && !labels.some(isWanted)) {
      const fields = { issue_number: raw.number, labels: [wanted] };
      await this.send(`POST ${ISSUE}/labels`, fields, `label #${raw.number}`);
    }
    for (const name of labels) if (!isWanted(name)) await this.unlabel(raw.number, name);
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
