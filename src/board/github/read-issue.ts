import { oneLine } from '../../support/text.js';
import type { Author, Comment, Issue } from '../board.js';
import { labelValues } from '../labels.js';
import { readBody, readComment } from './bodies.js';
import type { People, Person } from './people.js';
import { type Card, type RawIssue, statusLabels } from './queries.js';

/** An issue, with what a change to it has to know. */
export interface GitHubIssue {
  raw: RawIssue;
  issue: Issue;
  card: Card | undefined;
  /** The part of a change that made the issue. */
  step: string | undefined;
  /** The parts of changes among its comments, and when each was written. */
  steps: Map<string, string>;
}

export async function readIssue(
  raw: RawIssue,
  people: People,
  projectId: string | undefined,
): Promise<GitHubIssue> {
  const steps = new Map<string, string>();
  const comments: Comment[] = [];
  let recorded: string | undefined;
  for (const { author, body, createdAt } of raw.comments.nodes) {
    const person = await people.identify(author);
    const { role, marker, text } = readComment(body, person.mayMark);
    if (marker) steps.set(marker.step, createdAt);
    recorded = marker?.status ?? recorded;
    const note = marker && (marker.note ?? {});
    comments.push({
      author: marker ? teamAs(role ?? person.name) : authorOf(person),
      createdAt,
      body: text,
      note,
    });
  }
  const person = await people.identify(raw.author);
  const { marker, parent, text } = readBody(raw.body, person.mayMark);
  const labels = raw.labels.nodes.map(({ name }) => name);
  const card = raw.projectItems?.nodes.find((item) => item?.project.id === projectId) ?? undefined;
  const issue: Issue = {
    number: raw.number,
    title: oneLine(raw.title),
    body: text,
    state: raw.state === 'OPEN' ? 'open' : 'closed',
    kind: labelValues(labels, 'kind')[0],
    status: statusOn(card) ?? spelledAs(recorded ?? marker?.status, newestStatusLabel(raw)),
    project: labelValues(labels, 'project')[0],
    labels,
    parent,
    assignee: raw.assignees.nodes[0]?.login,
    author: marker ? teamAs(person.name) : authorOf(person),
    createdAt: raw.createdAt,
    url: raw.url,
    note: marker && (marker.note ?? {}),
    comments,
  };
  return { raw, issue, card, step: marker?.step, steps };
}

/** GitHub's own automation puts each new card in `Todo`, which is nobody's move. */
export function statusOn(card: Card | undefined): string | undefined {
  const name = card?.status?.name;
  return name === 'Todo' ? undefined : name;
}

/** Whoever adds a second status label has moved the issue there. */
function newestStatusLabel(raw: RawIssue): string | undefined {
  const addedAt = (name: string): number =>
    raw.events?.findLastIndex(({ label }) => label?.name === name) ?? 0;
  return labelValues(
    statusLabels(raw).sort((a, b) => addedAt(b) - addedAt(a)),
    'status',
  )[0];
}

/** Labels ignore case, so ours may come back as one that the repo had before, such as `status/Error`. */
function spelledAs(ours: string | undefined, shown: string | undefined): string | undefined {
  return ours?.toLowerCase() === shown?.toLowerCase() ? ours : shown;
}

function authorOf({ name, isBot, canWrite }: Person): Author {
  return { name, isBot, canWrite };
}

function teamAs(name: string): Author {
  return { name, isBot: true, canWrite: true };
}
