import { normalizeText } from '../support/text.js';

export type Verdict =
  | { type: 'approved' }
  | { type: 'rejected'; feedback: string }
  /** It speaks of a verdict without giving a plain one. */
  | { type: 'unclear' }
  | { type: 'none' };

/** GitHub's limit for a comment. A longer one is not read, and decides nothing. */
export const MAX_REPLY_LENGTH = 65_536;

const word = (pattern: string, flags = 'iu'): RegExp =>
  new RegExp(`(?<![\\p{L}\\p{N}])(?:${pattern})(?![\\p{L}\\p{N}])`, flags);

const YES = 'approved?|lgtm';
const NO = 'rejected|reject|changes requested';
const VERDICT_WORD = word(`${YES}|${NO}`);
const REJECTION_WORD = word(NO);
const APPROVAL = new RegExp(`^(?:${YES})(?: (?:${YES}))*$`, 'i');
const REJECTION = new RegExp(`^(?:${NO})(?![\\p{L}\\p{N}])`, 'iu');

/** Words that take an approval back or put it off, wherever in the reply they are. */
const CONDITION = word(
  'if|unless|until|till|provided|providing|assuming|pending|subject to|as long as|so long as|' +
    'conditional(?:ly)?|condition|contingent|but|however|though|although|except|apart from|modulo|' +
    'wait|hold (?:on|off)|not yet|kidding|jk|scratch that|never ?mind|on second thoughts?|' +
    "take (?:that|it) back|(?:do not|don['’]?t) (?:merge|ship|proceed|start|go)|" +
    'before (?:you |we )?(?:merg|ship|proceed|start)\\p{L}*|(?:once|when|after) (?:you|the|ci|tests?|it is|that)',
);
/** Words that do so only in the verdict's own sentence. */
const HEDGE = word(
  "not|no|nope|never|cannot|\\p{L}+n['’]t|cant|wont|dont|neither|nor|without|" +
    'when|whenever|once|after|before|then|only|maybe|perhaps|probably|possibly|almost|nearly|mostly|' +
    'partly|partially|tentatively|provisionally|otherwise|would|will|might|later|tomorrow|yet|' +
    'say|says|said|reply|write|type|or',
);
/** Praise that only looks like a negation or a condition. */
const HARMLESS = word(
  'no (?:further |more |other )?(?:comments?|concerns?|objections?|notes?|issues?|problems?|complaints?|blockers?|changes needed)|' +
    "not bad|(?:can['’]?t|cannot) wait|(?:for|about) the wait|once (?:more|again)",
  'giu',
);
const THUMBS_DOWN = /👎|❌|⛔|🚫|🛑|:-1:|:x:|:thumbsdown:/u;

interface Clause {
  /** Without mentions, emphasis and emoji. */
  text: string;
  sentence: string;
  isQuestion: boolean;
}

/** What a reply at a gate counts as. In doubt it is `unclear`, which decides nothing. */
export function readVerdict(reply: string): Verdict {
  if (reply.length > MAX_REPLY_LENGTH) return { type: 'unclear' };
  const spoken = ownWords(reply);
  if (!VERDICT_WORD.test(spoken.replace(/[*_]/g, ''))) return { type: 'none' };
  const clauses = clausesOf(spoken);
  const approvals = clauses.filter(({ text }) => APPROVAL.test(text));
  const rejection = clauses.find(({ text }) => REJECTION.test(text));
  if (rejection) {
    const isPlain = approvals.length === 0 && isPlainRejection(rejection, clauses);
    return isPlain ? { type: 'rejected', feedback: feedbackOf(reply) } : { type: 'unclear' };
  }
  if (approvals.length > 0) {
    return { type: isPlainApproval(approvals, clauses, spoken) ? 'approved' : 'unclear' };
  }
  return { type: clauses.some(soundsLikeVerdict) ? 'unclear' : 'none' };
}

/** Whether a clause of the reply starts with one of the words, such as `retry`, as an order. */
export function givesOrder(reply: string, ...words: string[]): boolean {
  if (reply.length > MAX_REPLY_LENGTH) return false;
  const order = new RegExp(`^(?:please )?(?:${words.join('|')})(?: |$)`, 'i');
  return clausesOf(ownWords(reply)).some(({ text, isQuestion }) => !isQuestion && order.test(text));
}

function isPlainApproval(approvals: Clause[], clauses: Clause[], spoken: string): boolean {
  const sentences = new Set(approvals.map(({ sentence }) => sentence));
  const isDoubted = (clause: Clause): boolean =>
    REJECTION_WORD.test(clause.text) ||
    /^(?:actually )?(?:no|nope|not|not really)$/i.test(clause.text) ||
    (VERDICT_WORD.test(clause.text) && (clause.isQuestion || HEDGE.test(clause.text)));
  return (
    !THUMBS_DOWN.test(spoken) &&
    !CONDITION.test(spoken.replace(HARMLESS, ' ')) &&
    ![...sentences].some((text) => text.includes('?') || HEDGE.test(text.replace(HARMLESS, ' '))) &&
    !clauses.some(isDoubted)
  );
}

/** Feedback is free to hold conditions and questions; the verdict itself is not. */
function isPlainRejection(rejection: Clause, clauses: Clause[]): boolean {
  const leadIn = clauses
    .slice(0, clauses.indexOf(rejection))
    .filter(({ sentence }) => sentence === rejection.sentence);
  const following = clauses[clauses.indexOf(rejection) + 1];
  const isQualified = /^\s*(?:only )?(?:if|unless|or)\b/i;
  return (
    !rejection.isQuestion &&
    !isQualified.test(rejection.text.replace(REJECTION, '')) &&
    !(
      /^(?:only if|unless)\b/i.test(following?.text ?? '') &&
      following?.sentence === rejection.sentence
    ) &&
    !leadIn.some(({ text }) => /^(?:if|unless|maybe|perhaps|otherwise)\b/i.test(text))
  );
}

/** `Not approved` and `I approve` do; `the approved client library` is ordinary talk. */
function soundsLikeVerdict({ text, isQuestion }: Clause): boolean {
  const bare = text.replace(
    /\b(?:the|an?|our|your|their|its|any|all|each) (?:approved|rejected) (?=\S)/gi,
    '',
  );
  if (!VERDICT_WORD.test(bare)) return false;
  const isShort = bare.split(' ').length <= 5;
  const leads = new RegExp(`^(?:(?:i|we) )?(?:${YES}|${NO})\\b`, 'i').test(bare);
  return isQuestion || isShort || leads || HEDGE.test(bare) || CONDITION.test(bare);
}

/** The reply without what it quotes, strikes out, hides or sets as code. */
function ownWords(reply: string): string {
  const visible = normalizeText(reply)
    .replace(/<!--[^]*?(?:-->|$)/g, '')
    .replace(/<(blockquote|pre|code|del|s|strike)\b[^]*?(?:<\/\1>|$)/gi, ' … ')
    // What a mail program appends to a reply.
    .replace(
      /^(?:On .{1,200}\n?.{0,200}wrote:|-+ ?Original Message ?-+)[ \t]*$(?![\s]*>)[^]*/im,
      '',
    );
  return proseLines(visible)
    .map(({ line, isProse }) => (isProse ? line : ''))
    .filter((line) => !/^\s*(?:>|[-*+] \[ \])|^(?: {4}|\t)/.test(line))
    .join('\n')
    .replace(/(?<!`)(`{1,3})(?!`)[^]{1,2000}?(?<!`)\1(?!`)/g, ' _code_ ')
    .replace(/(~~?)[^~\n]{1,2000}\1/g, ' ')
    .replace(/"[^"\n]{1,500}"|“[^”\n]{1,500}”|«[^»\n]{1,500}»/g, ' _quote_ ')
    .replace(/(?<![\p{L}\p{N}])['‘][^'’\n]{1,500}['’](?![\p{L}\p{N}])/gu, ' _quote_ ')
    .replace(/\bhttps?:\/\/\S+/g, ' _link_ ');
}

/** Each line of Markdown, and whether it is outside every code fence. */
export function proseLines(markdown: string): { line: string; isProse: boolean }[] {
  let open: string | undefined;
  return markdown.split('\n').map((line) => {
    const [, fence, info = ''] = /^\s*(`{3,}|~{3,})(.*)$/.exec(line) ?? [];
    const wasOpen = open !== undefined;
    if (open === undefined) open = info.includes('`') ? undefined : fence;
    else if (fence?.startsWith(open) && info.trim() === '') open = undefined;
    return { line, isProse: !wasOpen && open === undefined };
  });
}

function clausesOf(spoken: string): Clause[] {
  const plain = spoken
    .replace(/(?<![\p{L}\p{N}])@[\w/-]+(?:\[bot\])?|(?<!\w):[\w+-]{1,40}:(?!\w)|\[x\]/giu, ' ')
    .replace(/[？⁇⁈⁉❓❔]/gu, '?')
    .replace(/\.{2,}|…/g, ',');
  return (plain.match(/(?:[^.!?\n。]|\.(?=[\p{L}\p{N}]))+[.!?。 ]*/gu) ?? []).flatMap((sentence) =>
    (sentence.match(/[^,;:()—–，]+/g) ?? [])
      .flatMap((part) => part.split(/ -+ /))
      .map((part) => ({
        text: part.replace(/[^\p{L}\p{N}'’]+/gu, ' ').trim(),
        sentence,
        isQuestion: part.includes('?'),
      }))
      .filter(({ text }) => text !== ''),
  );
}

/** All of the reply but a verdict at its start: code and quotes may be part of the feedback. */
function feedbackOf(reply: string): string {
  const opening = new RegExp(
    `^(?:@[\\w/-]+|[^\\p{L}\\p{N}>\`@])*(?:${NO})\\b[*_]*[\\s:,.!;—–-]*(?:[*_]+\\s)?`,
    'iu',
  );
  return normalizeText(reply).replace(opening, '').trim();
}
