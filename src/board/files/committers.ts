import type { HomeClone } from '../../support/git/home-clone.js';
import { decodeText } from '../../support/text.js';
import type { Committer, ReplyOn } from '../board.js';
import { isBoardFile, ISSUES_DIR } from './board-file.js';
import { numberInName, readIssue } from './read-issue.js';

/** So that a large board is never all in memory. */
const FILES_AT_ONCE = 500;

interface Version {
  /** The file in each parent of the commit, and last in the commit itself. */
  blobs: string[];
  path: string;
  committer: Committer;
}

/** Who has brought each reply to the home's branch. One that was never there is left out. */
export async function findCommitters(
  clone: HomeClone,
  head: string,
  replies: readonly ReplyOn[],
): Promise<Map<ReplyOn, Committer>> {
  const found = new Map<ReplyOn, Committer>();
  if (replies.length === 0) return found;
  const versions = await versionsOfIssues(clone, head);
  // Goes back through each file to the commit that has the reply, while no parent has.
  for (let open = replies, age = 0; open.length > 0; age++) {
    const due = open.flatMap((reply) => {
      const version = versions.get(reply.issue)?.[age];
      return version ? { reply, ...version } : [];
    });
    const further: ReplyOn[] = [];
    for (let start = 0; start < due.length; start += FILES_AT_ONCE) {
      const batch = due.slice(start, start + FILES_AT_ONCE);
      const blobs = [...new Set(batch.flatMap((each) => each.blobs))];
      const files = await clone.objects.readAll(blobs);
      const texts = new Map(
        blobs.map((blob, index) => [blob, decodeText(files[index] ?? Buffer.alloc(0))]),
      );
      for (const { reply, path, blobs, committer } of batch) {
        const hasReply = (blob = ''): boolean | undefined =>
          readIssue(texts.get(blob) ?? '', path, new Set()).issue?.comments.some(reply.isIt);
        const isNew = hasReply(blobs.at(-1)) && !blobs.slice(0, -1).some(hasReply);
        if (isNew) found.set(reply, committer);
        // A file that this commit adds may have had the reply under another name.
        if (!isNew || /^0+$/.test(blobs[0] ?? '')) further.push(reply);
      }
    }
    open = further;
  }
  return found;
}

/** Newest first. */
async function versionsOfIssues(
  { git, objects }: HomeClone,
  head: string,
): Promise<Map<number, Version[]>> {
  const flags = ['--topo-order', '--diff-merges=combined', '--raw', '--no-abbrev', '--no-renames'];
  const format = ['--no-show-signature', '--no-mailmap', '--format=%x00%H%n%an%n%ae%n%cn'];
  const log = await git.run(['-c', 'core.quotePath=false', 'log', ...flags, ...format, head, '--']);
  const versions = new Map<number, Version[]>();
  const numbers = new Map<string, number | undefined>();
  const numberIn = async (blob: string, path: string): Promise<number | undefined> => {
    const [bytes = Buffer.alloc(0)] = await objects.readAll([blob]);
    return readIssue(decodeText(bytes), path, new Set()).issue?.number;
  };
  for (const entry of log.split('\0')) {
    const [commit = '', author = '', email = '', name = '', ...changes] = entry.split('\n');
    for (const change of changes) {
      const [, ids = '', path = ''] = /^:+(?:\d{6} )+([\da-f ]+) [AM]+\t(.+)$/.exec(change) ?? [];
      if (!path.startsWith(`${ISSUES_DIR}/`) || !isBoardFile(path)) continue;
      const blobs = ids.split(' ');
      const number =
        numberInName(path) ?? numbers.get(path) ?? (await numberIn(blobs.at(-1) ?? '', path));
      numbers.set(path, number);
      if (number === undefined) continue;
      const known = versions.get(number) ?? [];
      known.push({
        blobs,
        path,
        committer: { commit, author, email, committer: name },
      });
      versions.set(number, known);
    }
  }
  return versions;
}
