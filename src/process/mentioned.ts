import type { Issue } from '../board/board.js';
import { issuesNamedIn } from '../board/dependencies.js';
import type { View } from './view.js';

const LISTED = 5;

/** No grammar reads every way to say "after that one", so the team tells what it does not wait for. */
export function unreadMentions({ open }: View, issue: Issue): string | undefined {
  const known = [issue.number, issue.parent, ...(issue.dependsOn ?? [])];
  const numbers = issuesNamedIn(`${issue.title}\n${issue.body}`).filter(
    (number) => open.has(number) && !known.includes(number),
  );
  if (numbers.length === 0) return undefined;
  const named = numbers.slice(0, LISTED).map((number) => `#${number}`);
  const more = numbers.length > LISTED ? ` and ${numbers.length - LISTED} more` : '';
  return `It mentions ${named.join(', ')}${more}, which the team does not wait for. To have it wait, add a line such as \`Depends on: ${String(named[0])}\`.`;
}
