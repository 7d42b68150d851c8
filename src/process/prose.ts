import { normalizeText } from '../support/text.js';

export interface Clause {
  /** Its words alone, without mentions, emphasis and emoji. */
  text: string;
  sentence: string;
  isQuestion: boolean;
}

/** The reply without what it quotes, strikes out, hides or sets as code. */
export function ownWords(reply: string): string {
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

export function clausesOf(spoken: string): Clause[] {
  const plain = spoken
    .replace(/(?<![\p{L}\p{N}])@[\w/-]+(?:\[bot\])?|(?<!\w):[\w+-]{1,40}:(?!\w)|\[x\]/giu, ' ')
    .replace(/<\/?(?:b|i|em|strong|p|br)>|\+1\b|<3|.\uFE0F?\u20E3|(?<!\S)[:;]-?[DP]\b/gu, ' ')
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
