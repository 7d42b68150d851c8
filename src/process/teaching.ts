// Which `Always:` lines on an issue and its pull request the team has not answered yet.
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import type { Comment, Issue, Note } from '../board/board.js';
import type { PullReply } from '../hosts/forge.js';
import { shortHash } from '../support/hash.js';
import { visibleBody } from '../support/visible-text.js';
import { memoize } from './memoize.js';
import { isFromTrustedPerson } from './people.js';
import { isTrustedOnPull } from './pull-replies.js';
import { addressed } from './reply/address.js';
import { splitRules, withDashedAsRules } from './reply/always.js';

/** The team's answer notes a comment's key, and a hash of each rule that it held then. */
const answerSchema = z.object({ taught: z.string(), rules: z.array(z.string()) });

/** A comment whose rules are not those that the team last answered. */
export interface Teaching {
  comment: Comment;
  /** Unique to this comment and this answer. */
  id: string;
  added: string[];
  /** Whether an edit has taken this rule out of it. */
  isWithdrawn(rule: string): boolean;
  note: Note;
}

export function teachingsOn(issue: Issue, approvers: readonly string[]): Teaching[] {
  const keys = new Map<string, number>();
  const said = issue.comments.flatMap((comment) => {
    if (!isFromTrustedPerson(comment, approvers)) return [];
    // Unlike its id, this outlasts an edit.
    const key = `${comment.author.name} ${comment.createdAt}`;
    const twins = keys.get(key) ?? 0;
    keys.set(key, twins + 1);
    return { comment, key: `${key} ${twins}`, rules: rulesFor(comment, issue, approvers) };
  });
  return unanswered(issue, said);
}

export function teachingsOnPull(
  issue: Issue,
  replies: readonly PullReply[],
  approvers: readonly string[],
): Teaching[] {
  const said = replies
    .filter((reply) => isTrustedOnPull(reply, issue, approvers))
    .flatMap((reply) => {
      const { inline = [], edited = [] } = reply.review ?? {};
      const rulesOn = (bodies: string[]): string[] =>
        bodies.flatMap((body) => rulesFor({ ...reply, body }, issue, approvers));
      // A review's comments on lines have no ids here, so they count as one.
      const lines = { ...reply, isEditedByOther: rulesOn(edited).length > 0 };
      return [
        { comment: reply, key: reply.id, rules: rulesFor(reply, issue, approvers) },
        { comment: lines, key: `${reply.id} lines`, rules: rulesOn(inline) },
      ];
    });
  return unanswered(issue, said);
}

function unanswered(
  issue: Issue,
  said: { comment: Comment; key: string; rules: string[] }[],
): Teaching[] {
  const answers = issue.comments.flatMap(({ note }) =>
    note?.taught === undefined ? [] : (answerSchema.safeParse(note).data ?? []),
  );
  return said.flatMap(({ comment, key, rules }) => {
    if (rules.length + answers.length === 0) return [];
    const taught = shortHash(key);
    const own = answers.filter((answer) => answer.taught === taught);
    const [before, now] = [own.at(-1)?.rules ?? [], rules.map((rule) => shortHash(rule))];
    const gone = before.filter((hash) => !now.includes(hash));
    // A rule that was answered stays answered, so one that was removed does not come back.
    const added = rules.filter((rule) => !before.includes(shortHash(rule)));
    if (added.length + gone.length === 0) return [];
    return {
      comment,
      id: `${issue.number}-lesson-${taught}-${own.length}`,
      added: [...new Set(added)],
      isWithdrawn: (rule) => gone.includes(shortHash(rule)),
      note: { taught, rules: now },
    };
  });
}

/** A line that starts `Always:` counts whoever the comment names, and so does "@botminter Always:". */
function rulesFor(comment: Comment, issue: Issue, approvers: readonly string[]): string[] {
  const { toTeam, other } = addressed(comment, issue, approvers);
  return rulesIn(other || toTeam === comment.body ? comment : { ...comment, body: toTeam });
}

/** Each scan looks at each comment. */
const rulesIn = memoize((comment: Comment): string[] => {
  const body = withDashedAsRules(comment.body);
  if (splitRules(body).rules.length === 0) return [];
  return splitRules(visibleBody({ ...comment, body: stripVTControlCharacters(body) })).rules;
});
