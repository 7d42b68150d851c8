import MarkdownIt from 'markdown-it';
import { normalizeText } from './text.js';

// Markdown can hold text that its page does not show. A person could not have approved that.

type Token = ReturnType<MarkdownIt['parse']>[number];

const parser = new MarkdownIt({ html: true });
// A host drops an unsafe address and still shows the link, so each must be read as one.
parser.validateLink = () => true;

const INVISIBLE = /(?:\p{Default_Ignorable_Code_Point}|[\p{Cf}\u2800]|[^\P{Cc}\n\t])+/gu;
/** One of these after a letter or a symbol shapes it, as in an emoji or in Persian. */
const SHAPING = /^(?:\uFE0F\u200D?|\u200C|\u200D|\uFE0E)$/;

const MAY_HIDE = /[<[|&]|```|~~~|>{20}/;
const HTML =
  /<!--(?:-?>|[^]*?(?:-->|$))|<[!?][^>]*>?|<\/[^a-z][^>]*>?|<(\/?)([a-z][^\s/>]*)((?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*)>?/gi;
const UNSHOWN_ELEMENT =
  /^(script|style|template|svg|math|noscript|noembed|noframes|iframe|object|video|audio|rp)$/i;
const FOOTNOTE = /^\s*(\[\^[^\]\s]+\]):/;
const MAX_ADDRESS = 2000;
/** The name that a system gives a screenshot has spaces, but no sentence. */
const SCREENSHOT = /Screen(?:%20)?shot(?:%20(?:at|from|[AP]M|[\d.-]+)){1,4}/i;

/** Plain text without the characters that take no room on a page. */
export function withoutInvisible(text: string): string {
  return text.replace(INVISIBLE, (run, at: number) =>
    SHAPING.test(run) && (text.charCodeAt(at - 1) > 0x7f || text[at + 1] === '\u20E3') ? run : '',
  );
}

/**
 * The Markdown that a reader sees of an issue or a comment. What hides nothing stays as it was
 * written. From someone with write permission, so does a bare tag such as the one in `List<String>`.
 */
export function visibleBody({
  body,
  author,
}: {
  body: string;
  author: { canWrite: boolean };
}): string {
  const source = normalizeText(body);
  return withoutInvisible(
    MAY_HIDE.test(source) ? new Page(source, author.canWrite).text() : source,
  );
}

class Page {
  private readonly lines: string[];
  private readonly tokens: Token[];
  /** What stands in for each line of the source. Undefined drops it. */
  private readonly shown: (string | undefined)[];
  /** The name of the element whose content is being left out, or `*` for the rest of the page. */
  private hiding: string | undefined;

  constructor(
    private readonly source: string,
    private readonly isKnown: boolean,
  ) {
    this.lines = source.split('\n');
    this.tokens = parser.parse(source, {});
    // A line in no block is a rule, a table's frame, or else a link's definition.
    this.shown = this.lines.map((line) =>
      /^[\s>*+_=|:-]*(\d+[.)])?$/.test(line) ? line : undefined,
    );
  }

  text(): string {
    const { tokens } = this;
    const mentioned = this.footnotesMentioned();
    let isInUnusedNote = false;
    for (const [index, { type, map, content, children }] of tokens.entries()) {
      if (!map) continue;
      if (type === 'tr_open') this.row(map, index);
      if (!/^(inline|fence|code_block|html_block)$/.test(type)) continue;
      const isIndented = /^( {4}|\t)/.test(this.lines[map[0]] ?? '');
      isInUnusedNote &&= isIndented;
      if (isInUnusedNote) continue;
      if (type === 'html_block') this.put(map, content, this.html(content).trimEnd());
      else if (type !== 'inline') this.code(map, tokens[index]);
      else {
        const lines = this.inline(children ?? []).split('\n');
        const unused = lines.findIndex((line) => !mentioned.has(FOOTNOTE.exec(line)?.[1]));
        isInUnusedNote = unused >= 0;
        this.put(map, content, lines.slice(0, unused < 0 ? undefined : unused).join('\n'));
      }
    }
    return this.shown.filter((line) => line !== undefined).join('\n');
  }

  /** A footnote is shown only if the text before the notes refers to it. */
  private footnotesMentioned(): Set<string | undefined> {
    const texts = this.tokens
      .flatMap(({ children }) => children ?? [])
      .flatMap(({ type, content }) => (type === 'text' ? content : []));
    const end = texts.findIndex((text) => FOOTNOTE.test(text));
    return new Set([
      undefined,
      ...(texts
        .slice(0, Math.max(0, end))
        .join()
        .match(/\[\^[^\]\s]+\]/g) ?? []),
    ]);
  }

  /** Keeps a block's lines if `visible` has all their words. Else it stands in for them. */
  private put([from, to]: [number, number], content: string, visible: string): void {
    const wordsOf = (text: string): string => text.replace(/[\s\\*_~`|]/g, '');
    if (wordsOf(content) === wordsOf(visible)) {
      this.keep(from, to);
      return;
    }
    const [first = ''] = content.trimStart().split('\n');
    const line = this.lines[from] ?? '';
    this.shown.fill(undefined, from, to);
    const marks = line.slice(0, Math.max(0, line.indexOf(first.trim())));
    if (visible.trim() !== '') this.shown[from] = marks + visible.trimStart();
  }

  private keep(from: number, to: number): void {
    for (let line = from; line < to; line++) this.shown[line] = this.lines[line];
  }

  /** Cells beyond the head's number are not shown. */
  private row(map: [number, number], index: number): void {
    const cells: string[] = [];
    for (let at = index; this.tokens[at] && this.tokens[at]?.type !== 'tr_close'; at++) {
      const { children } = this.tokens[at] ?? {};
      if (children) cells.push(this.inline(children));
    }
    this.put(map, this.lines[map[0]] ?? '', `| ${cells.join(' | ')} |`);
  }

  private code([from, to]: [number, number], token: Token | undefined): void {
    if (this.hiding !== undefined) return;
    this.keep(from, to);
    const info = token?.info ?? '';
    const language = /^\s*[\w+#-]{1,20}(?!\S)/.exec(info)?.[0] ?? '';
    const line = this.lines[from] ?? '';
    if (info !== '') this.shown[from] = line.slice(0, line.lastIndexOf(info)) + language;
    // A diagram is drawn without its comments.
    for (let at = from; language.trim() === 'mermaid' && at < to; at++) {
      this.shown[at] = this.shown[at]?.replace(/%%.*/, '');
    }
  }

  private inline(tokens: Token[]): string {
    let text = '';
    let link: { at: number; address: string } | undefined;
    for (const token of tokens) {
      const { type, content, markup } = token;
      if (type === 'html_inline') text += this.html(content);
      else if (this.hiding !== undefined) continue;
      else if (markup === 'autolink') text += type === 'link_open' ? '<' : '>';
      else if (type === 'image') text += picture(token.attrGet('src'));
      else if (type === 'link_open')
        link = { at: text.length, address: addressOf(token.attrGet('href')) };
      else if (type === 'link_close') {
        const label = text.slice(link?.at ?? text.length);
        if (link && withoutInvisible(label).trim() !== '')
          text = `${text.slice(0, link.at)}[${label}](${link.address})`;
      } else if (type === 'code_inline') text += markup + content + markup;
      else if (type.endsWith('break')) text += '\n';
      else text += type === 'text' ? content : markup;
    }
    return text;
  }

  private html(html: string): string {
    let [text, at] = ['', 0];
    for (const { 0: tag, 1: slash, 2: name = '', 3: attributes = '', index } of html.matchAll(
      HTML,
    )) {
      if (this.hiding === undefined) text += html.slice(at, index);
      at = index + tag.length;
      const element = name.toLowerCase();
      // What is left open takes the rest of the page with it.
      if (!tag.endsWith(tag.startsWith('<!--') && tag.length > 6 ? '-->' : '>')) this.hiding = '*';
      else if (this.hiding !== undefined) {
        if (slash && element === this.hiding) this.hiding = undefined;
      } else if (!slash && this.hidesContent(element, attributes)) this.hiding = element;
      else if (element === 'img') text += picture(/\bsrc=["']?([^"'\s]+)/i.exec(attributes)?.[1]);
      else if (this.isKnown && /^<\/?[\w-]{1,32} ?\/?>$/.test(tag)) text += tag;
      else if (/^(br|p|div|li|t[dh]|summary)$/.test(element)) text += ' ';
    }
    return this.hiding === undefined ? text + html.slice(at) : text;
  }

  /** A known writer's `<script>` that is never closed is a word in a sentence. */
  private hidesContent(element: string, attributes: string): boolean {
    const isMarked =
      /\shidden\b/i.test(attributes.replace(/"[^"]*"|'[^']*'/g, '')) ||
      /display:\s*none/i.test(attributes);
    const isUnshown = UNSHOWN_ELEMENT.test(element) || (isMarked && element !== 'img');
    return isUnshown && (!this.isKnown || this.source.toLowerCase().includes(`</${element}`));
  }
}

/** Its description is shown only where it does not load. */
function picture(source: string | null | undefined): string {
  return `![](${addressOf(source)})`;
}

/** A reader sees where a link leads, but would not read a sentence there. */
function addressOf(url: string | null | undefined): string {
  if (!url || url.length > MAX_ADDRESS) return '';
  return /^(data|javascript):|(%20.*){3}/i.test(url.replace(SCREENSHOT, '_')) ? '' : url;
}
