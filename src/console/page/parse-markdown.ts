import MarkdownIt from 'markdown-it';

export type Token = ReturnType<MarkdownIt['parse']>[number];

// Raw HTML stays text. The tokens become elements, so nothing is ever parsed as markup.
export const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = (url) => /^(?:https?:\/\/|mailto:)/i.test(url);

/** `dropsText` if the source has words that its rendering lacks. An agent would still read those. */
export function parseMarkdown(text: string): { tokens: Token[]; dropsText: boolean } {
  const env: { references?: object } = {};
  const tokens = parser.parse(text, env);
  const shown = new Map<string, number>();
  for (const word of wordsOf(tokens.flatMap(shownOf).join(' '))) {
    shown.set(word, (shown.get(word) ?? 0) + 1);
  }
  const isLost = (word: string): boolean => {
    const left = shown.get(word) ?? 0;
    shown.set(word, left - 1);
    return left < 1;
  };
  return { tokens, dropsText: env.references !== undefined || wordsOf(text).some(isLost) };
}

function wordsOf(text: string): string[] {
  return parser.utils.unescapeAll(text).match(/[\p{L}\p{N}]+|[\p{So}\p{Cf}]/gu) ?? [];
}

function shownOf(token: Token): string[] {
  const { type, content, info, children } = token;
  switch (type) {
    case 'inline':
      return (children ?? []).flatMap(shownOf);
    case 'fence':
      return [/^\s*[\w+#-]{1,20}(?!\S)/.exec(info)?.[0] ?? '', content];
    case 'list_item_open':
      return [info];
    case 'link_open':
      // A bare link's text is its address.
      return info === 'auto' ? [] : [token.attrGet('href') ?? ''];
    default:
      return [content];
  }
}
