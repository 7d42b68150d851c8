/** Text as any editor may have saved it, without its BOM and with `\n` line ends. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** UTF-8, or UTF-16 where a BOM says so, as PowerShell and Notepad write it. */
export function encodingOf(bytes: Uint8Array): string {
  const bom = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  return bom === 'fffe' ? 'utf-16le' : bom === 'feff' ? 'utf-16be' : 'utf-8';
}

export function decodeText(bytes: Uint8Array): string {
  return normalizeText(new TextDecoder(encodingOf(bytes)).decode(bytes));
}

/** Untrusted text with its lines kept, and nothing in it that could steer a terminal. */
export function withoutControls(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

/** Flattens untrusted text, so that it can neither start a new line nor steer a terminal. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

/** At most `limit` code units, cut between characters and marked with an ellipsis. */
export function truncate(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Paths or names in one short line. */
export function listed(items: string[]): string {
  return truncate(oneLine(items.join(', ')), 300);
}

/** A Markdown code block that nothing in `text` can close. */
export function fenced(language: string, text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}
