import type { Comment, Issue } from '../board/board.js';
import { MAX_REPLY_LENGTH } from '../board/limits.js';
import { normalizeText } from '../support/text.js';
import { isFromTrustedPerson } from './people.js';
import { addressed } from './reply/address.js';
import { wordingOf } from './reply/allow-list.js';
import { splitRules } from './reply/always.js';
import { type Clause, clausesOf } from './reply/clauses.js';
import { withoutMailParts } from './reply/mail.js';
import type { ReplyContext } from './reply/mail-parts.js';
import { isHandOver, isSteerText } from './reply/orders.js';
import { ownWords } from './reply/own-words.js';

type Verdict =
  | { type: 'approved' }
  | { type: 'rejected'; feedback: string }
  /** It speaks of a verdict without giving a plain one. */
  | { type: 'unclear' }
  | { type: 'none' };

const NO =
  '(?:rejected|reject|(?:i|we) reject|changes requested|request(?:ing)? changes|needs changes|rejecting(?: this| it|(?![ ]\\p{L})))';
const REJECTION = new RegExp(`^${NO}(?: |$)`, 'iu');
const CONDITIONAL_REJECTION = new RegExp(`${NO}[ ,(]+(?:only )?(?:if|unless|or)\\b`, 'iu');
const VERDICT_WORD =
  /\b(?:approv(?:ed?|ing)|accepted|lgtm|ship it|reject(?:ed)?|changes requested)\b|^(?:looks (?:good|great)|needs changes)\b/i;
/** As in "the approved library" and "approved vendors are". */
const ADJECTIVE =
  /\b(?:the|an?|our|your|their|its|any) (?:approved|accepted|rejected) |\bapproved (?=\p{L}+s (?:are|were|have|in|from)\b)/giu;

/** What a reply at a gate counts as. In doubt it is `unclear`, which decides nothing. */
export function readVerdict(reply: string, context: ReplyContext = {}): Verdict {
  if (isSteerText(reply)) return { type: 'none' };
  if (reply.length > MAX_REPLY_LENGTH) return { type: 'unclear' };
  // A rule for later work is no word on this one: "Always: reject long functions".
  const { rest } = splitRules(reply);
  const words = typedWords(rest, context);
  if (wordingOf(words) === 'approving') return { type: 'approved' };
  const clauses = clausesOf(words);
  if (clauses.some(({ text }) => REJECTION.test(text))) {
    const isPlain = isPlainRejection(clauses);
    return isPlain ? { type: 'rejected', feedback: feedbackOf(reply) } : { type: 'unclear' };
  }
  // Here a mail's quoted part is read too, since its sender may have typed a verdict below it.
  const isDoubtful = clausesOf(ownWords(rest)).some(({ text }) =>
    VERDICT_WORD.test(text.replace(ADJECTIVE, '')),
  );
  return { type: isDoubtful ? 'unclear' : 'none' };
}

/** As `readVerdict`, but "@bob approve" asks Bob to, and is none. A rejection counts whoever it names. */
export function verdictIn(reply: string, toTeam: string, context: ReplyContext): Verdict {
  const verdict = readVerdict(reply, context);
  if (toTeam === reply || verdict.type === 'rejected') return verdict;
  const { type } = readVerdict(toTeam, context);
  if (type === verdict.type) return verdict;
  return { type: type === 'none' ? type : 'unclear' };
}

/** The words that the CLI and the console write. */
export function verdictText(feedback?: string): string {
  return feedback === undefined ? 'Approved' : `Rejected: ${feedback}`;
}

/** A rejection from the CLI or the console is not read as English, whatever its feedback says. */
export function boundVerdict({ body, binding }: Comment): Verdict | undefined {
  const opening = verdictText('');
  if (!binding || !body.startsWith(opening)) return undefined;
  return { type: 'rejected', feedback: body.slice(opening.length) };
}

/** Whether a reply says only what an approval may say, so that an earlier one still stands. */
export function isHarmless(reply: string, context: ReplyContext = {}): boolean {
  if (isHandOver(reply)) return true;
  return reply.length <= MAX_REPLY_LENGTH && wordingOf(typedWords(reply, context)) !== 'unknown';
}

/** Whether a reply is an approval's one word, and nothing else. */
export function isBareApproval(reply: string): boolean {
  return /^(?:approved?|lgtm)[.!]?$/i.test(reply.trim());
}

/** Whether the reply gives an order such as `retry`. "The retry logic" and "Retry later" do not. */
export function givesOrder(reply: string, words: string[]): boolean {
  if (reply.length > MAX_REPLY_LENGTH) return false;
  const rest = '(?: (?:it|this|now|again|please))*(?:$| (?:with|using|and|but) )';
  const order = new RegExp(`^(?:please )?(?:${words.join('|')})${rest}`, 'i');
  return clausesOf(typedWords(reply)).some(
    ({ text, isQuestion }) => !isQuestion && order.test(text),
  );
}

/** The first of these comments in which a trusted person gives such an order. */
export function findOrder(
  issue: Issue,
  comments: readonly Comment[],
  approvers: readonly string[],
  words: string[],
): Comment | undefined {
  return comments.find(
    (each) =>
      isFromTrustedPerson(each, approvers) &&
      givesOrder(addressed(each, issue, approvers).toTeam, words),
  );
}

/** What its author has written in a reply, without quotes and the parts that a mail adds. */
export function typedWords(reply: string, context: ReplyContext = {}): string {
  return ownWords(withoutMailParts(normalizeText(reply), context), context);
}

/** Feedback is free to hold conditions and questions; the verdict itself is not. */
function isPlainRejection(clauses: Clause[]): boolean {
  const first = clauses.findIndex(({ text }) => REJECTION.test(text));
  const rejection = clauses[first];
  if (!rejection || rejection.isQuestion) return false;
  if (CONDITIONAL_REJECTION.test(rejection.sentence)) return false;
  return !clauses.some(({ text, sentence }, index) => {
    const leadsIn = index < first && sentence === rejection.sentence;
    if (leadsIn && /^(?:if|unless|maybe|perhaps|otherwise)\b/i.test(text)) return true;
    return /\blgtm\b|(?:^|\b(?:but|and|or|actually|i) )approved?$/i.test(text);
  });
}

/** All of the reply but a verdict at its start: code and quotes may be part of the feedback. */
function feedbackOf(reply: string): string {
  const decoration = '(?:@[\\w/-]+(?![\\w/-])|[^\\p{L}\\p{N}>`@])*';
  const opening = new RegExp(`^${decoration}${NO}(?!\\p{L})[*_]*[ :,.!;—–-]*(?:[*_]+\\s)?`, 'iu');
  return normalizeText(reply).replace(opening, '').trim();
}
