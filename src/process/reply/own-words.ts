import MarkdownIt, { type Token } from 'markdown-it';
import { normalizeText } from '../../support/text.js';
import { isTeamsText, type ReplyContext } from './mail-parts.js';

/** Stands for what is not read: code, a link, a picture. It gives no verdict, and is not harmless. */
export const UNREAD = ' \uFFFC ';

const EMPHASIS_TAG = /<\/?(?:b|i|em|strong|p|br ?\/?)>/gi;
const HIDING_TAG = /<(\/?)(?:blockquote|pre|code|del|s|strike)\b/gi;
const IN_QUOTATION_MARKS =
  /"[^"\n]{1,500}"|“[^”\n]{1,500}”|«[^»\n]{1,500}»|(?<![\p{L}\p{N}])['‘][^'’\n]{1,500}['’](?![\p{L}\p{N}])/gu;
const MENTION = /(?<![\p{L}\p{N}])@[\w-]+(?:\/[\w-]+)?(?:\[bot\])?/gu;
/** The parser drops what is nested very deep. */
const MAX_NESTING = 20;

let markdownIt: MarkdownIt | undefined;

function parser(): MarkdownIt {
  // As a link's definition, the line `[edit]: wait` would vanish.
  return (markdownIt ??= new MarkdownIt({ html: true }).disable(['reference', 'table']));
}

/** The text of a comment in Markdown, without its mentions and what it quotes of the team's. */
export function ownWords(markdown: string, context: ReplyContext = {}): string {
  const source = normalizeText(markdown);
  const reader = new Reader(source.split('\n'), context);
  for (const token of parser().parse(source, {})) reader.block(token);
  return reader.text
    .replace(/^\[ \].*/gm, UNREAD)
    .replace(/^\[x\]/gim, '')
    .replace(IN_QUOTATION_MARKS, UNREAD)
    .replace(/\bhttps?:\/\/\S+/g, UNREAD)
    .replace(MENTION, ' ');
}

class Reader {
  text = '';
  private quotes = 0;
  private strikes = 0;
  private hidingTags = 0;
  private hasOtherQuote = false;

  constructor(
    private readonly lines: string[],
    private readonly context: ReplyContext,
  ) {}

  block(token: Token): void {
    if (token.level > MAX_NESTING) this.text += UNREAD;
    if (token.type === 'blockquote_open') this.quotes++;
    else if (token.type === 'blockquote_close') this.quotes--;
    else if (this.quotes > 0) this.quoted(token);
    else if (token.type === 'inline') this.inline(token);
    else if (token.type === 'html_block') this.html(token.content);
    else if (token.type === 'code_block') this.text += UNREAD;
    else if (token.type === 'fence') this.quote(token.content);
    this.text += '\n';
  }

  /** Whoever quotes other words may mean them. One such quote is enough to stop an approval. */
  private quote(text: string): void {
    this.hasOtherQuote ||= !isTeamsText(text, this.context);
    if (this.hasOtherQuote) this.text += UNREAD;
  }

  private quoted({ type, content, map }: Token): void {
    if (content !== '') this.quote(content);
    if (type !== 'inline' || !map) return;
    // Markdown counts a line right under a quote as part of it, with or without `>`.
    const unmarked = this.lines.slice(...map).filter((line) => !/^[\s*+\d.)-]*>/.test(line));
    if (unmarked.length === 0) return;
    this.text += `${UNREAD}\n`;
    for (const token of parser().parseInline(unmarked.join('\n'), {})) this.inline(token);
  }

  private inline({ children }: Token): void {
    for (const { type, content } of children ?? []) {
      if (type === 's_open' || type === 's_close') {
        this.strikes += type === 's_open' ? 1 : -1;
        this.text += `\n${UNREAD}\n`;
      } else if (type === 'text') this.words(content);
      else if (type === 'html_inline') this.html(content);
      else if (type.endsWith('break')) this.text += '\n';
      else if (!/^(?:em|strong)_/.test(type) && this.strikes === 0) this.text += UNREAD;
    }
  }

  private html(html: string): void {
    const rest = html.replace(EMPHASIS_TAG, (tag) => (/^<\/?(?:p|br)/i.test(tag) ? '\n' : ''));
    if (!rest.includes('<')) {
      this.words(rest);
      return;
    }
    for (const [, slash] of rest.matchAll(HIDING_TAG)) {
      this.hidingTags = Math.max(0, this.hidingTags + (slash ? -1 : 1));
    }
    this.text += UNREAD;
  }

  private words(text: string): void {
    if (this.strikes === 0 && this.hidingTags === 0) this.text += text;
  }
}
