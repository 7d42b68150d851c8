import { posix } from 'node:path';
import { formatFinding } from '../../support/finding.js';
import { oneLine } from '../../support/text.js';
import type { Author, Issue } from '../board.js';
import { labelValues } from '../labels.js';
import { type BoardFile, checkBoardFile } from './board-file.js';
import { type IssueFields, issueSchema } from './schemas.js';

export interface IssueFile {
  /** Absent if the file cannot be read. */
  issue?: Issue;
  /** The parts of changes that the file holds. */
  steps: string[];
  problem?: string;
}

/** The number that a file such as `12.md` or `012-login.md` is named for. */
export function numberInName(path: string): number | undefined {
  const digits = /^\d{1,15}(?!\d)/.exec(posix.basename(path))?.[0];
  return digits === undefined ? undefined : Number(digits);
}

/** `teamNames` holds the roles and members, in lower case. */
export function readIssue(text: string, path: string, teamNames: ReadonlySet<string>): IssueFile {
  const file = checkBoardFile(text, issueSchema, path);
  const { value, findings, body, comments } = file;
  const problem = findings[0] && formatFinding(findings[0]);
  if (!value) return { steps: [], problem };
  const named = numberInName(path) ?? value.number;
  if (named !== value.number) {
    const message = `number is ${value.number}, but the file is named for ${named}. Make them agree.`;
    return { steps: [], problem: formatFinding(file.findingAt(['number'], 'error', message)) };
  }
  const steps = [body, ...comments].flatMap(({ marker }) => marker?.step ?? []);
  return { issue: toIssue(value, file, teamNames), steps, problem };
}

function toIssue(
  fields: IssueFields,
  file: BoardFile<IssueFields>,
  teamNames: ReadonlySet<string>,
): Issue {
  const author = (name: string, isTeam: boolean): Author => ({
    name,
    isBot: isTeam || teamNames.has(name.toLowerCase()),
    canWrite: true,
  });
  const { marker, text } = file.body;
  return {
    number: fields.number,
    title: oneLine(fields.title),
    body: text,
    state: fields.state,
    kind: labelValues(fields.labels, 'kind')[0],
    status: statusOf(fields.labels, file),
    project: labelValues(fields.labels, 'project')[0],
    labels: fields.labels,
    parent: fields.parent ?? undefined,
    assignee: fields.assignee || undefined,
    author: author(fields.author || 'unknown', marker !== undefined),
    createdAt: fields.created ?? '',
    note: marker && (marker.note ?? {}),
    comments: file.comments.map((comment) => ({
      author: author(comment.name, !comment.isSigned || comment.marker !== undefined),
      createdAt: comment.createdAt,
      body: comment.text,
      note: comment.marker && (comment.marker.note ?? {}),
    })),
  };
}

/** A person who adds a second status label has moved the issue to the one that we did not set. */
function statusOf(
  labels: string[],
  { body, comments }: BoardFile<IssueFields>,
): string | undefined {
  const statuses = labelValues(labels, 'status');
  const ours = [body, ...comments].findLast(({ marker }) => marker)?.marker?.status;
  return statuses.findLast((status) => status !== ours) ?? statuses[0];
}
