// Whom a reply speaks to. What it says to a colleague, or to another bot, is no command to the team.
import type { Comment, Issue } from '../../board/board.js';
import { commentId } from '../../board/comment-id.js';
import { isSameName } from '../../board/intake.js';
import { isApprover } from '../people.js';
import { isOrder, TAKE_OVER, withPlainSpaces } from './orders.js';

const NAME = '@[\\p{L}\\p{N}_-]+(?:[./][\\p{L}\\p{N}_-]+)*(?:\\[bot\\])?';
const NAMES = `${NAME}(?:(?:,? |, ?| and )${NAME}){0,20}`;
const COMMAND =
  '(?:take over|hand back|retry|try again|start|activate|approved?|accept(?:ed)?|lgtm|ship|looks good|reject(?:ed)?|thanks|thank you)(?:,? (?:it|this|now|please)){0,3}';
/** Names that open a clause, as in "Hey @bob, retry", or follow a bare command, as in "Retry, @bob". */
const ADDRESS = new RegExp(
  `(?<=^ {0,3}(?:[-*+] )?|[.!?,;] {1,3})(?:[*_]{0,2}(?:(?:hi|hey|hello|please|ok|so),? )?(${NAMES})[*_,:\\s]*|((?:please )?${COMMAND}),? (${NAMES})(?= *(?:[,.!]|please|$)))`,
  'giu',
);

export interface Addressed {
  /** All that comes before the reply turns to somebody else, without the team's own name. */
  toTeam: string;
  other?: { name: string; words: string };
}

export function addressed(
  { body, binding }: Pick<Comment, 'body' | 'binding'>,
  issue: Issue,
  approvers: readonly string[],
): Addressed {
  if (binding || !body.includes('@')) return { toTeam: body };
  const lines = withPlainSpaces(body).split(/\r?\n/);
  let team: string[] | undefined;
  let isCode = false;
  for (const [index, line] of lines.entries()) {
    if (/^\s*(?:```|~~~)/.test(line)) isCode = !isCode;
    if (isCode || /^(?:\s*>| {4}|\t)/.test(line)) continue;
    let [kept, from] = ['', 0];
    for (const { 0: whole, 1: before, 2: command = '', 3: after, index: at } of line.matchAll(
      ADDRESS,
    )) {
      const known = (team ??= teamNames(issue, approvers));
      const names = (before ?? after ?? '').match(new RegExp(NAME, 'gu')) ?? [];
      const name = names.find((each) => !known.some((own) => isSameName(own, each)));
      kept += line.slice(from, at);
      from = at + whole.length;
      if (name !== undefined) {
        const words = [command + line.slice(from), ...lines.slice(index + 1)].join('\n');
        return {
          toTeam: [...lines.slice(0, index), kept].join('\n').trim(),
          other: { name, words },
        };
      }
      kept += command;
    }
    lines[index] = kept + line.slice(from);
  }
  return { toTeam: lines.join('\n') };
}

/** After a name, `Take over` counts if the team writes under that login, or has confirmed it. */
export function takesOver(comment: Comment, issue: Issue, approvers: readonly string[]): boolean {
  const { toTeam, other } = addressed(comment, issue, approvers);
  if (!other || toTeam !== '') return isOrder(toTeam, TAKE_OVER);
  const isTeams = ({ account, note }: Comment): boolean =>
    isSameName(account?.name, other.name) || note?.about === aboutTakeOver(comment);
  return isOrder(other.words, TAKE_OVER) && issue.comments.some(isTeams);
}

/** What the step that confirms a takeover notes. */
export function aboutTakeOver(order: Comment): string {
  return `taken-${commentId(order)}`;
}

/** For text that a command sends to the team, so that `@Override is wrong` is not taken for a name. */
export function asFollowUp(text: string): string {
  return text.replace(/^\s*(?=@)/, 'Follow-up: ');
}

/** The names that can mean only the team. A login that it borrows from a person is not among them. */
function teamNames({ author, note, comments }: Issue, approvers: readonly string[]): string[] {
  const people = [{ author, note }, ...comments].flatMap((each) =>
    each.note ? [] : each.author.name,
  );
  const signed = comments.flatMap(({ author: role, note: step, account }) => {
    if (!step) return [];
    const login = account && !isApprover(account, approvers) ? account.name : undefined;
    return [role.name, step.member, login, login?.replace(/\[bot\]$/, '')];
  });
  return ['botminter', 'team', ...new Set(signed)]
    .filter((name) => typeof name === 'string')
    .filter((name) => ![...approvers, ...people].some((person) => isSameName(person, name)));
}
