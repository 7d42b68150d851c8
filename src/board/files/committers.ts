import type { HomeClone } from '../../support/git/home-clone.js';
import { decodeText } from '../../support/text.js';
import type { Committer, ReplyOn } from '../board.js';
import { commentId } from '../comment-id.js';
import { ISSUES_DIR } from './board-file.js';
import { numberInName, readIssue } from './read-issue.js';

/** So that a large board is never all in memory. */
const FILES_AT_ONCE = 500;

interface Version {
  blob: string;
  path: string;
  committer: Committer;
}

/** Who has brought each reply to the home's branch as it now reads, by `<issue> <reply>`. */
export async function findCommitters(
  clone: HomeClone,
  head: string,
  replies: readonly ReplyOn[],
): Promise<Map<string, Committer>> {
  const found = new Map<string, Committer>();
  if (replies.length === 0) return found;
  const versions = await versionsOfIssues(clone, head);
  // Goes back through each file until the reply is no longer in it.
  for (let open = replies, age = 0; open.length > 0; age++) {
    const due = open.flatMap((each) => {
      const version = versions.get(each.issue)?.[age];
      return version ? { ...each, ...version } : [];
    });
    const further: ReplyOn[] = [];
    for (let start = 0; start < due.length; start += FILES_AT_ONCE) {
      const batch = due.slice(start, start + FILES_AT_ONCE);
      const files = await clone.objects.readAll(batch.map(({ blob }) => blob));
      for (const [index, { issue, reply, path, committer }] of batch.entries()) {
        const read = readIssue(decodeText(files[index] ?? Buffer.alloc(0)), path, new Set()).issue;
        const isThere = read?.comments.some((comment) => commentId(comment) === reply);
        if (isThere) found.set(`${issue} ${reply}`, committer);
        if (isThere !== false) further.push({ issue, reply });
      }
    }
    open = further;
  }
  return found;
}

/** Newest first. */
async function versionsOfIssues({ git }: HomeClone, head: string): Promise<Map<number, Version[]>> {
  const flags = [
    '--first-parent',
    '--diff-merges=first-parent',
    '--raw',
    '--no-abbrev',
    '--no-renames',
  ];
  const format = ['--no-show-signature', '--no-mailmap', '--format=%x00%H%n%an%n%ae%n%cn'];
  const log = await git.run(['-c', 'core.quotePath=false', 'log', ...flags, ...format, head, '--']);
  const versions = new Map<number, Version[]>();
  for (const entry of log.split('\0')) {
    const [commit = '', author = '', email = '', name = '', ...changes] = entry.split('\n');
    for (const change of changes) {
      const [, blob = '', path = ''] = /^:\d+ \d+ \w+ (\w+) [AM]\t(.+)$/.exec(change) ?? [];
      const number = path.startsWith(`${ISSUES_DIR}/`) ? numberInName(path) : undefined;
      if (number === undefined) continue;
      const known = versions.get(number) ?? [];
      known.push({ blob, path, committer: { commit, author, email, committer: name } });
      versions.set(number, known);
    }
  }
  return versions;
}
