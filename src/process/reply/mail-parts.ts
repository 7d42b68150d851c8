// What a signature and a quoted mail may hold. As with an approval, this is an allow-list.

/** What is known of a reply besides its text. */
export interface ReplyContext {
  /** The login or name of its author. */
  author?: string;
  /** The team's comments that a mail program may have quoted. */
  asked?: readonly string[];
}

const MAX_LINE_LENGTH = 1_000;

const NAME = /^(?:\p{Lu}[\p{L}'’.-]{0,30}(?: |$)){1,3}$/u;
const CONTACT =
  /^(?:(?:tel|phone|mobile|fax|e-?mail|web|[tmpew])[.:]* )?(?:\+?[\d ()./-]{7,}|<?[\w.+-]+@[\w.-]+>?|(?:https?:\/\/|www\.)[\w.-]+\/?)$/i;
const COMPANY = /^(?:\p{Lu}[\p{L}&-]* ){1,2}(?:Inc|Ltd|LLC|GmbH|AG|AB|BV|Corp|plc)\.?$/u;
const JOB_WORDS = wordSet(
  `senior staff principal chief head of vp lead manager director engineer engineering developer
   architect maintainer founder co owner officer cto ceo software platform product project technical
   tech team backend frontend data infrastructure`,
);
const LEGAL_NOTICE = /confidential|intended (?:recipient|solely|only)|in error/i;
const LEGAL_WORDS = wordSet(
  `this e mail email message and any its attachments is are may be contain contains confidential
   privileged information or if you not the intended recipient recipients solely only for use of
   addressee have received it in error please notify sender immediately delete`,
);

/** The rest of a mail's header, the heading of the team's comment, and what GitHub adds. */
const MAIL_FRAME = [
  /^(?:from|to|cc|reply-to|message id):.*@|^(?:sent|date): (?:\w+day|.*\d:\d\d)|^subject: (?:re: )?\[/i,
  /^(?:### )?\S+ [\w-]+ — \d{4}-[\d:TZ-]+$|^<!-- botminter .*-->$/,
  /^\S+ left a comment \(\S+\)$/,
  /^Reply to this email directly, view it on GitHub(?:<\S+>)?, or unsubscribe(?:<\S+>)?\.$/,
  /^You are receiving this because (?:you|your) [\w ]{1,40}\.(?:Message ID: \S+)?$/,
  /^Reply `?Approved`?, or `?Rejected: (?:why|<what to change>)`?\.?$/,
];

/** "Not Yet" is shaped like a name too, so one of its words must be in the author's login. */
export function isNameOf(line: string, { author = '' }: ReplyContext): boolean {
  const name = line.trim();
  if (author !== '' && lettersOf(name) === lettersOf(author) && !name.includes('?')) return true;
  if (!NAME.test(name)) return false;
  const [parts, whole] = [wordsOf(author), wordsOf(author).join('')];
  return wordsOf(name).some(
    (word) =>
      (word.length > 1 && parts.includes(word)) ||
      (word.length > 3 && (whole.startsWith(word) || whole.endsWith(word))),
  );
}

/** A name, a job, a company, a way to reach them, or a legal notice. */
export function isSignatureLine(line: string, context: ReplyContext): boolean {
  if (line.length > MAX_LINE_LENGTH) return false;
  const isAmong = (known: Set<string>, text: string): boolean =>
    /^[\p{L} ,._-]*$/u.test(text) && wordsOf(text).every((word) => known.has(word));
  if (LEGAL_NOTICE.test(line) && isAmong(LEGAL_WORDS, line)) return true;
  return line
    .split(/[|•·,]| at /)
    .map((part) => part.trim())
    .every(
      (part) =>
        isNameOf(part, context) ||
        isAmong(JOB_WORDS, part) ||
        CONTACT.test(part) ||
        COMPANY.test(part),
    );
}

/** Whether lines that no `>` marks hold nothing but what the team wrote, however it is wrapped. */
export function isEarlierMail(lines: readonly string[], { asked = [] }: ReplyContext): boolean {
  const paragraphsOf = (text: string): string[] => text.split(/\n\s*\n/).map(lettersOf);
  const known = new Set(['', ...asked.flatMap(paragraphsOf)]);
  const isFrame = (line: string): boolean =>
    line.length <= MAX_LINE_LENGTH && MAIL_FRAME.some((frame) => frame.test(line.trim()));
  const rest = lines.map((line) => (isFrame(line) ? '' : line)).join('\n');
  return paragraphsOf(rest).every((paragraph) => known.has(paragraph));
}

/** Without accents, case, spaces and punctuation. Emoji stay. */
function lettersOf(text: string): string {
  const kept = text.normalize('NFD').match(/[\p{L}\p{N}\p{Extended_Pictographic}]/gu);
  return (kept ?? []).join('').toLowerCase();
}

function wordsOf(text: string): string[] {
  return (text.match(/[\p{L}\p{M}]+/gu) ?? []).map(lettersOf);
}

function wordSet(words: string): Set<string> {
  return new Set(words.split(/\s+/));
}
