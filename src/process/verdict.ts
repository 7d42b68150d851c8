import { normalizeText } from '../support/text.js';
import { type Clause, clausesOf, ownWords } from './prose.js';

type Verdict =
  | { type: 'approved' }
  | { type: 'rejected'; feedback: string }
  /** It speaks of a verdict without giving a plain one. */
  | { type: 'unclear' }
  | { type: 'none' };

/** GitHub's limit for a comment. A longer one is not read, and decides nothing. */
const MAX_REPLY_LENGTH = 65_536;

function anyOf(phrases: string[], flags = 'iu'): RegExp {
  return new RegExp(`(?<![\\p{L}\\p{N}])(?:${phrases.join('|')})(?![\\p{L}\\p{N}])`, flags);
}

const YES = 'approved?|lgtm';
const NO = 'rejected|reject|changes requested';
const NOT = "(?:\\p{L}+n['’]t|cant|dont|cannot|not)";
const VERDICT_WORD = anyOf([YES, NO]);
const APPROVAL = new RegExp(`^(?:${YES})(?: (?:${YES}))*$`, 'i');
const REJECTION = new RegExp(`^(?:${NO})(?: |$)`, 'i');
const CONDITIONAL_REJECTION = new RegExp(`(?:${NO})[*_ ,(]+(?:only )?(?:if|unless|or)\\b`, 'i');
const REJECTION_WORD = anyOf([NO]);

/** Puts an approval off or takes it back, wherever in the reply it stands. */
const CONDITION = anyOf([
  'if|unless|until|till|assuming|pending|subject to|(?:as|so) long as',
  '(?<!(?:you|for|the|have) )provid(?:ed|ing)|(?<!race )conditions?|conditional(?:ly)?',
  'contingent|depend(?:ing|ent) (?:up)?on|in case|modulo|not yet|hold (?:on|off)|wait',
  'kidding|joking|jk|scratch that|never ?mind|on second thoughts?|take (?:that|it) back',
  'retract(?:ed)?|withdrawn?|revoked?',
  "(?:do not|don['’]?t) (?:merge|ship|proceed|start|go)",
  'before (?:you |we )?(?:merg|ship|proceed|start)\\p{L}*',
  '(?:once|when|after|as soon as) (?:you|the|ci|tests?|it is|that|this)',
]);
/** Does so after the approval. */
const RESERVATION = anyOf([
  'but|however|though|although|except|apart from|aside from|other than|(?<!at )first$',
]);
/** Does so in the approval's own sentence. */
const HEDGE = anyOf([
  `${NOT}|no|nope|never|wont|neither|nor|without`,
  'when|whenever|once|after|before|as soon as|only|otherwise|in principle|in theory',
  '^should|^given|^suppos(?:e|ing)|false$',
  'maybe|perhaps|probably|possibly|almost|nearly|mostly|partly|partially|tentatively|provisionally',
  'i (?:think|guess|suppose)|(?:sort|kind) of',
]);
/** Does so ahead of the word: the verdict is someone else's, or still to come. */
const REPORTED = anyOf([
  '(?:i|we) (?:would|will|might|should)|(?:would|will|might|should)(?: be|$)',
  'then|say|says|said|reply|write|wrote|type|or',
]);
const FAULTS =
  'comment|concern|objection|note|issue|problem|complaint|blocker|question|reservation|regression';
/** Courtesy that only looks like a negation or a condition. */
const HARMLESS = anyOf(
  [
    `(?:no|without(?: any)?) (?:(?:further|more|other|major|real) )?(?:${FAULTS})s?`,
    `${NOT} (?:find|see|spot|have) (?:anything|(?:any|a) (?:${FAULTS})s?)`,
    `${NOT} (?:touch|break|affect)|than before|(?:better|clearer) after|only (?:one|two|a few|\\d+)`,
    `${NOT} (?:wait|fault|worry|complain|be (?:happier|better|clearer))|not (?:bad|a blocker)`,
    'no (?:changes (?:needed|required)|need|rush|hurry|worries)|the wait|once (?:more|again)',
    '(?:wonder(?:ed|ing)|checked|tested|tried|to see) if',
    '(?:let me know|ping me|tell me|shout|ask(?: me)?) (?:if|when|once)',
  ],
  'giu',
);
const THUMBS_DOWN = /👎|❌|⛔|🚫|🛑|:-1:|:x:|:thumbsdown:/u;

/** What a reply at a gate counts as. In doubt it is `unclear`, which decides nothing. */
export function readVerdict(reply: string): Verdict {
  if (reply.length > MAX_REPLY_LENGTH) return { type: 'unclear' };
  const spoken = ownWords(reply);
  const clauses = clausesOf(spoken.replace(HARMLESS, 'fine'));
  if (clauses.some(({ text }) => REJECTION.test(text))) {
    const isPlain = isPlainRejection(clauses);
    return isPlain ? { type: 'rejected', feedback: feedbackOf(reply) } : { type: 'unclear' };
  }
  if (clauses.some(({ text }) => APPROVAL.test(text))) {
    return { type: isPlainApproval(clauses) && !THUMBS_DOWN.test(spoken) ? 'approved' : 'unclear' };
  }
  return { type: clauses.some(soundsLikeVerdict) ? 'unclear' : 'none' };
}

/** Whether the reply gives an order such as `retry`. "The retry logic" and "Retry later" do not. */
export function givesOrder(reply: string, words: string[]): boolean {
  if (reply.length > MAX_REPLY_LENGTH) return false;
  const rest = '(?: (?:it|this|now|again|please))*(?:$| (?:with|using|and|but) )';
  const order = new RegExp(`^(?:please )?(?:${words.join('|')})${rest}`, 'i');
  return clausesOf(ownWords(reply)).some(({ text, isQuestion }) => !isQuestion && order.test(text));
}

function isPlainApproval(clauses: Clause[]): boolean {
  const approvals = clauses.filter(({ text }) => APPROVAL.test(text));
  const sentences = new Set(approvals.map(({ sentence }) => sentence));
  const first = clauses.findIndex(({ text }) => APPROVAL.test(text));
  return !clauses.some(({ text, sentence, isQuestion }, index) => {
    if (CONDITION.test(text) || REJECTION_WORD.test(text)) return true;
    if (index > first && (RESERVATION.test(text) || isRefusal(text))) return true;
    const bearsOnIt = sentences.has(sentence) || VERDICT_WORD.test(text);
    return bearsOnIt && (isQuestion || HEDGE.test(text) || (index < first && REPORTED.test(text)));
  });
}

function isRefusal(text: string): boolean {
  return /^(?:actually )?(?:no|nope|not|not really|stop)$/i.test(text);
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

/** `Not approved` and `I approve` do; `the approved client library` is ordinary talk. */
function soundsLikeVerdict({ text, isQuestion }: Clause): boolean {
  const bare = text
    .replace(/\b(?:the|an?|our|your|their|its|any) (?:approved|rejected) /gi, '')
    .replace(/\bapproved (?=\p{L}+s (?:are|were|have|in|from)\b)/giu, '');
  if (!VERDICT_WORD.test(bare)) return false;
  const isShort = bare.split(' ').length <= 5;
  const isOwn = new RegExp(`^(?:${YES})\\b|\\b(?:i|we|lgtm)\\b`, 'i').test(bare);
  const isQualified = [HEDGE, CONDITION, RESERVATION, REPORTED].some((words) => words.test(bare));
  return isQuestion || isShort || isOwn || isQualified;
}

/** All of the reply but a verdict at its start: code and quotes may be part of the feedback. */
function feedbackOf(reply: string): string {
  const decoration = '(?:@[\\w/-]+(?![\\w/-])|[^\\p{L}\\p{N}>`@])*';
  const opening = new RegExp(`^${decoration}(?:${NO})[*_]*[ :,.!;—–-]*(?:[*_]+\\s)?`, 'iu');
  return normalizeText(reply).replace(opening, '').trim();
}
