import type { HomeClone } from '../../support/git/home-clone.js';
import { decodeText } from '../../support/text.js';
import { isBoardFile, ISSUES_DIR } from './board-file.js';
import { numberInName } from './read-issue.js';

const TRAILER = 'Last-Issue';
const BATCH = 50;

/** For the message of a commit that files issues. No later search has to look behind that commit. */
export function lastIssueTrailer(number: number): string {
  return `${TRAILER}: ${number}`;
}

/**
 * The highest number that an issue has ever had, if that is above `present`. A deleted issue's
 * branch and claim live on, and a new issue with its number would inherit them.
 */
export async function highestEverUsed(
  { git, objects }: HomeClone,
  head: string,
  present: number,
): Promise<number> {
  const log = ['log', '--no-show-signature', '--no-color'];
  const grep = ['--extended-regexp', `--grep=^${TRAILER}: [0-9]{1,15}$`];
  const filing = await git.run([...log, '-1', ...grep, '--format=%H%n%B', head]);
  const recorded = new RegExp(`^${TRAILER}: (\\d{1,15})$`, 'm').exec(filing)?.[1];
  let highest = Math.max(present, Number(recorded ?? 0));

  const since = recorded === undefined ? [] : [`^${filing.slice(0, filing.indexOf('\n'))}`];
  const changes = await git.run([
    ...[...log, '--format=', '--raw', '-z', '--no-abbrev', '--no-renames', '--root'],
    ...['--full-history', '--diff-filter=AM', head, ...since, '--', ISSUES_DIR],
  ]);
  const blobs = [...changes.matchAll(/:\d+ 100\d+ \w+ (\w+) [AM]\0([^\0]+)/g)]
    .filter(([, , path = '']) => isBoardFile(path) && (numberInName(path) ?? Infinity) > highest)
    .map(([, blob = '']) => blob);
  // The field decides, because a file such as `2026-plans.md` may never have been an issue.
  for (let start = 0; start < blobs.length; start += BATCH) {
    for (const bytes of await objects.readAll(blobs.slice(start, start + BATCH))) {
      const text = decodeText(bytes?.subarray(0, 65_536) ?? Buffer.alloc(0));
      const number = /^[ {"']*number["']? *:\s*["'#]*(\d{1,15})\b/im.exec(text)?.[1];
      highest = Math.max(highest, Number(number ?? 0));
    }
  }
  return highest;
}
