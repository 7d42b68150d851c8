import { oneLine, truncate } from '../support/text.js';
import type { Change, Issue, NewIssue, PersonEdit, TeamComment } from './board.js';
import { contentHash } from './content-hash.js';
import { keepingDependencies, readDependencies, withDependencies } from './dependencies.js';
import { labelValues } from './labels.js';
import { MAX_BODY_CHARS, MAX_TITLE_CHARS } from './limits.js';
import type { Marker } from './markup.js';

export type Marked<T> = T & { marker: Marker };

/**
 * What a change writes, each part with the marker by which a replay knows it. Text is cut to the
 * limits, because a change that can never be written would hold its issue up for good.
 */
export function partsOf(change: Change): {
  comments: Marked<TeamComment>[];
  children: Marked<NewIssue>[];
} {
  const { id, issue: parent, comments, children = [] } = change;
  const status = change.isUnconditional ? undefined : (change.status ?? change.expected.status);
  return {
    comments: comments.map((comment, index) => ({
      ...comment,
      body: truncate(comment.body, MAX_BODY_CHARS),
      marker: { step: `${parent}/${id}/${index}`, status, note: comment.note },
    })),
    children: children.map((child, index) => ({
      ...child,
      title: truncate(oneLine(child.title), MAX_TITLE_CHARS) || 'Untitled',
      body: truncate(child.body, MAX_BODY_CHARS),
      parent,
      marker: {
        step: `${parent}/${id}/child/${index}`,
        status: child.status,
        parent,
        note: child.note,
      },
    })),
  };
}

/** A child as it is filed. `numbers` are those of its change's children, as far as they are filed. */
export function childToFile<T extends NewIssue>(child: T, numbers: readonly number[]): T {
  const earlier = (child.after ?? []).flatMap((index) => numbers[index] ?? []);
  if (earlier.length === 0) return child;
  const { dependsOn = [], dependsOnElsewhere } = readDependencies(child.body);
  const body = withDependencies(child.body, [...dependsOn, ...earlier], dependsOnElsewhere);
  return { ...child, body };
}

/** The body after a person's edit, or undefined if that leaves it as it is. */
export function editedBody({ body }: Pick<Issue, 'body'>, edit: PersonEdit): string | undefined {
  const text = edit.body === undefined ? body : keepingDependencies(edit.body, body);
  const edited = edit.dependsOn ? withDependencies(text, edit.dependsOn) : text;
  return edited === body ? undefined : edited;
}

/** False once a person has moved, edited or closed the issue. */
export function isAsExpected(issue: Issue, { expected }: Pick<Change, 'expected'>): boolean {
  return (
    issue.state === 'open' &&
    issue.status === expected.status &&
    contentHash(issue) === expected.contentHash
  );
}

/** If a person has added a second status label, even a change with no move removes the old one. */
export function statusToSet(change: Change, labels: readonly string[]): string | undefined {
  const isInDoubt = !change.isUnconditional && labelValues(labels, 'status').length > 1;
  return change.status ?? (isInDoubt ? change.expected.status : undefined);
}
