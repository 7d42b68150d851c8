import type { HomeClone } from '../../support/git/home-clone.js';
import { decodeText } from '../../support/text.js';
import type { Committer, ReplyOn } from '../board.js';
import { commentId } from '../comment-id.js';
import { ISSUES_DIR } from './board-file.js';
import { numberInName, readIssue } from './read-issue.js';

/** So that a large board is never all in memory. */
const FILES_AT_ONCE = 500;

interface Version {
  /** The file in each parent of the commit, and last in the commit itself. */
  blobs: string[];
  path: string;
  committer: Committer;
}

/** Who has brought each reply to the home's branch, by `<issue> <reply>`. */
export async function findCommitters(
  clone: HomeClone,
  head: string,
  replies: readonly ReplyOn[],
): Promise<Map<string, Committer>> {
  const found = new Map<string, Committer>();
  if (replies.length === 0) return found;
  const versions = await versionsOfIssues(clone, head);
  // Goes back through each file to the commit that has the reply, while no parent has.
  for (let open = replies, age = 0; open.length > 0; age++) {
    const due = open.flatMap((each) => {
      const version = versions.get(each.issue)?.[age];
      return version ? { ...each, ...version } : [];
    });
    const further: ReplyOn[] = [];
    for (let start = 0; start < due.length; start += FILES_AT_ONCE) {
      const batch = due.slice(start, start + FILES_AT_ONCE);
      const blobs = [...new Set(batch.flatMap((each) => each.blobs))];
      const files = await clone.objects.readAll(blobs);
      const texts = new Map(
        blobs.map((blob, index) => [blob, decodeText(files[index] ?? Buffer.alloc(0))]),
      );
      for (const { issue, reply, path, blobs, committer } of batch) {
        const hasReply = (blob = ''): boolean | undefined =>
          readIssue(texts.get(blob) ?? '', path, new Set()).issue?.comments.some(
            (comment) => commentId(comment) === reply,
          );
        const isNew = hasReply(blobs.at(-1)) && !blobs.slice(0, -1).some(hasReply);
        if (isNew) found.set(`${issue} ${reply}`, committer);
        else further.push({ issue, reply });
      }
    }
    open = further;
  }
  return found;
}

/** Newest first. */
async function versionsOfIssues({ git }: HomeClone, head: string): Promise<Map<number, Version[]>> {
  const flags = ['--topo-order', '--diff-merges=combined', '--raw', '--no-abbrev', '--no-renames'];
  const format = ['--no-show-signature', '--no-mailmap', '--format=%x00%H%n%an%n%ae%n%cn'];
  const log = await git.run(['-c', 'core.quotePath=false', 'log', ...flags, ...format, head, '--']);
  const versions = new Map<number, Version[]>();
  for (const entry of log.split('\0')) {
    const [commit = '', author = '', email = '', name = '', ...changes] = entry.split('\n');
    for (const change of changes) {
      const [, blobs = '', path = ''] = /^:+(?:\d{6} )+([\da-f ]+) [AM]+\t(.+)$/.exec(change) ?? [];
      const number = path.startsWith(`${ISSUES_DIR}/`) ? numberInName(path) : undefined;
      if (number === undefined) continue;
      const known = versions.get(number) ?? [];
      known.push({
        blobs: blobs.split(' '),
        path,
        committer: { commit, author, email, committer: name },
      });
      versions.set(number, known);
    }
  }
  return versions;
}
