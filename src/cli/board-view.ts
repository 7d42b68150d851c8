import type { Issue } from '../board/board.js';
import type { Standing } from '../history/standing.js';
import { markLine, marksOf } from '../inspect/log/wording.js';
import { unfolded } from '../process/markdown.js';
import { oneLine, withoutControls } from '../support/text.js';

/** One line an issue, to be searched and piped. `columns` takes seconds on thousands of rows. */
export function formatIssues(issues: readonly (Issue & Standing)[]): string {
  if (issues.length === 0) return 'No open issues.';
  const rows = issues.map((issue) => {
    const { number, kind = '-', status = '-', title, priority } = issue;
    const blockers = blockersOf(issue);
    const notes = [
      issue.state === 'closed' && !issue.isCancelled && 'closed',
      markLine(marksOf(issue)),
      priority && `priority ${priority}`,
      blockers && `depends on ${blockers}`,
    ];
    const more = notes.filter(Boolean).join('; ');
    return [`#${number}`, oneLine(kind), oneLine(status), more ? `${title}  (${more})` : title];
  });
  const widths = [0, 1, 2].map((column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '))
    .join('\n');
}

/** Names what a filter could have matched, which shows a typo up. */
export function formatNoMatch(
  issues: readonly Issue[],
  filters: Record<'kind' | 'status', string | undefined>,
): string {
  const inUse = (key: 'kind' | 'status', plural: string): string => {
    const values = [...new Set(issues.flatMap((issue) => issue[key] ?? []))];
    const isWanted = filters[key] !== undefined && values.length > 0;
    return isWanted ? ` The ${plural} in use: ${oneLine(values.join(', '))}.` : '';
  };
  return `No such issues.${inUse('kind', 'kinds')}${inUse('status', 'statuses')}`;
}

export function formatIssue(issue: Issue & Standing): string {
  const { number, title, state, kind, status, project, parent, assignee, author, createdAt, url } =
    issue;
  const facts = {
    state: [state, markLine(marksOf(issue))].filter(Boolean).join(', '),
    kind,
    status,
    project,
    priority: issue.priority,
    parent: parent && `#${parent}`,
    depends: blockersOf(issue) && `on ${blockersOf(issue)}`,
    assignee,
    author: author.name,
    created: createdAt,
    url,
  };
  const lines = Object.entries(facts).flatMap(([name, value]) =>
    value ? [`${`${name}:`.padEnd(10)}${oneLine(value)}`] : [],
  );
  const comments = issue.comments.map((comment) => {
    const who = comment.note ? ' (team)' : comment.author.canWrite ? '' : ' (no write permission)';
    const body = comment.note ? unfolded(comment.body) : comment.body;
    return `${oneLine(comment.author.name)}${who} — ${comment.createdAt}\n${indented(body)}`;
  });
  return [[`#${number} ${title}`, ...lines].join('\n'), indented(issue.body), ...comments]
    .filter(Boolean)
    .join('\n\n');
}

function blockersOf({ dependsOn = [], dependsOnElsewhere = [] }: Issue): string {
  return [...dependsOn.map((number) => `#${number}`), ...dependsOnElsewhere.map(oneLine)].join(
    ', ',
  );
}

/** Indented text cannot pass for the head of a comment, and without controls it steers no terminal. */
function indented(text: string): string {
  return withoutControls(text).replace(/^(?=.)/gm, '    ');
}
