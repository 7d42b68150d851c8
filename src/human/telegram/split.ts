const MESSAGE_LIMIT = 4096;

/** Cuts a text into messages: after a line or a word if one is near, and never inside a character. */
export function splitMessage(text: string): string[] {
  const parts: string[] = [];
  let rest = text;
  while (rest.length > MESSAGE_LIMIT) {
    const cut = cutOf(rest);
    parts.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  // Telegram refuses a message of white space.
  return [...parts, rest].filter((part) => part.trim() !== '');
}

function cutOf(text: string): number {
  const wanted = ['\n', ' ']
    .map((separator) => text.lastIndexOf(separator, MESSAGE_LIMIT - 1) + 1)
    .find((index) => index > MESSAGE_LIMIT * 0.75);
  const characters = new Intl.Segmenter().segment(text.slice(0, MESSAGE_LIMIT + 2));
  const boundary = characters.containing(wanted ?? MESSAGE_LIMIT)?.index;
  // One character can outgrow a message, with enough marks on it.
  return boundary || text.slice(0, MESSAGE_LIMIT).replace(/[\uD800-\uDBFF]$/, '').length;
}
