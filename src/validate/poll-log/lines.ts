import { TextDecoder } from 'node:util';
import { encodingOf } from '../../support/text.js';

/** Far above any real line. What goes beyond it is never held in memory. */
export const MAX_LINE_LENGTH = 65_536;

export type LogSource = string | AsyncIterable<Uint8Array>;

/**
 * Calls `take` for each line, and returns what follows the last line end. A line over the limit
 * may be cut, but stays over it.
 */
export async function forEachLine(
  source: LogSource,
  take: (line: string) => void,
): Promise<string> {
  let rest = '';
  let endedInReturn = false;
  for await (const chunk of typeof source === 'string' ? [source] : decode(source)) {
    if (chunk === '') continue;
    const text: string = endedInReturn ? chunk.replace(/^\n/, '') : chunk;
    endedInReturn = text.endsWith('\r');
    const lines = (rest + text).split(/\r\n?|\n/);
    rest = (lines.pop() ?? '').slice(0, MAX_LINE_LENGTH + 1);
    for (const line of lines) take(line);
  }
  return rest;
}

async function* decode(source: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  for await (const bytes of source) {
    decoder ??= new TextDecoder(encodingOf(bytes));
    yield decoder.decode(bytes, { stream: true });
  }
  if (decoder) yield decoder.decode();
}
