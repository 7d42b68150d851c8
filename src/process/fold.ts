// The only HTML in a request: a fold, which a host's page shows shut.
import { proseLines } from './prose.js';

const OPENING = /^<details><summary>([^<>]+)<\/summary>$/;
const CLOSING = '</details>';

/** `title` is the team's own plain words. */
export function folded(title: string, parts: readonly string[]): string {
  return [`<details><summary>${title}</summary>`, ...parts, CLOSING].join('\n\n');
}

/** One of the team's comments for where HTML is not rendered. */
export function unfolded(body: string): string {
  return proseLines(body)
    .flatMap(({ line, isProse }, index, all) => {
      if (!isProse) return line;
      const isClosing = line === CLOSING || (line === '' && all[index - 1]?.line === CLOSING);
      return isClosing ? [] : line.replace(OPENING, '$1:').replace(/^<sub>([^<>]*)<\/sub>$/, '$1');
    })
    .join('\n');
}
