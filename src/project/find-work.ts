import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, isFolder, listFolders } from '../support/files.js';
import type { Git } from '../support/git/git.js';
import { type GitStatus, isAncestor } from '../support/git/status.js';
import { listed, oneLine } from '../support/text.js';
import { statusIfSound } from './agent-git.js';
import { type BranchBase, refsOf } from './branches.js';
import { commitFiles } from './commit-files.js';

const MB = 1_000_000;

export interface Found {
  finds: Find[];
  refusal?: string;
  /** New `.env` files, which are in none of them. */
  envFiles?: string[] | undefined;
}

/** A commit with work that an agent left in its clone. */
export interface Find {
  commit: string;
  /** On the branch, at a HEAD that is elsewhere, or anywhere else. */
  place: 'branch' | 'head' | 'aside';
  /** The place in words, such as `the branch x`. */
  name: string;
  /** Why it cannot be accepted as it is. */
  problem?: string | undefined;
}

interface Search extends BranchBase {
  status: GitStatus;
  message: string;
  limitMb: number;
  /** What the project's own tags point at. */
  givenTags: ReadonlySet<string>;
  /** Whether to look beyond HEAD and the branch. */
  looksAround: boolean;
  /** Git in a worktree. Undefined for one that lies where the agent cannot have made it. */
  gitIn: (dir: string) => Promise<Git | undefined>;
}

/** All the work in an agent's clone, as commits. It moves no ref, so it can be repeated. */
export async function findWork(git: Git, search: Search): Promise<Found> {
  const { start, status, message, limitMb } = search;
  const limit = limitMb * MB;
  const known = [start.commit, ...new Set(Object.values(refsOf(search)))];
  const listing = await git.run(['for-each-ref', '--format=%(objectname) %(refname)']);
  const refs = new Map(
    [...listing.matchAll(/^(\w+) (.+)$/gm)].map(([, id = '', ref = '']) => [ref, id]),
  );
  const worktrees = await worktreesOf(git);
  const tooLarge: string[] = [];
  const isFit = async (commit: string): Promise<boolean> =>
    known.includes(commit) || (await bytesOf(git, commit, known)) <= limit;

  // Where its commits are too large, the files as they are now go into one commit.
  const parent = status.head !== undefined && (await isFit(status.head)) ? status.head : undefined;
  const snapshot = await commitFiles(git, {
    ...{ status, message, limit, known },
    parent: parent ?? start.commit,
    skipped: worktrees,
  });
  tooLarge.push(...snapshot.tooLarge);
  const isRebasing = (
    await Promise.all(
      ['rebase-merge', 'rebase-apply'].map((name) => exists(join(git.dir, '.git', name))),
    )
  ).includes(true);
  const problem =
    snapshot.unmerged.length > 0
      ? `${listed(snapshot.unmerged)} have unresolved conflicts. Resolve each, and commit the result`
      : isRebasing
        ? 'A rebase was left half done. Merge origin/base, and do not rebase'
        : undefined;

  const branchRef = `refs/heads/${start.branch}`;
  const branch = refs.get(branchRef) ?? start.commit;
  const isOnBranch =
    status.branch === start.branch || (await isAncestor(git, branch, snapshot.commit));
  const name =
    status.branch === undefined ? 'a detached HEAD' : `the branch ${oneLine(status.branch)}`;
  let finds: Find[] = [];
  const add = async (find: Find, isMeasured = false): Promise<void> => {
    if (finds.some(({ commit }) => commit === find.commit) || find.commit === start.commit) return;
    // The branch may be moved anywhere on purpose. Elsewhere, an old commit is no work.
    if (
      find.place !== 'branch' &&
      (await git.run(['rev-list', '-1', find.commit, '--not', ...known])) === ''
    )
      return;
    if (isMeasured || (await isFit(find.commit))) finds.push(find);
    else tooLarge.push(find.name);
  };
  // A look at the base or the default branch, which may hold this one, is no work either.
  const isOnlyLooking =
    status.branch !== start.branch &&
    [search.base.commit, search.main?.commit].includes(snapshot.commit);
  const isWork = isOnBranch && !problem && !isOnlyLooking;
  await add({ commit: snapshot.commit, place: isWork ? 'branch' : 'head', name, problem }, true);
  if (!isWork) await add({ commit: branch, place: 'branch', name: `the branch ${start.branch}` });

  if (search.looksAround) {
    for (const [ref, commit] of refs) {
      if (
        ref === branchRef ||
        ref === 'refs/stash' ||
        known.includes(commit) ||
        commit === status.head ||
        (ref.startsWith('refs/tags/') && search.givenTags.has(commit))
      )
        continue;
      const peeled = await git.attempt(['rev-parse', '--quiet', '--verify', `${commit}^{commit}`]);
      const what = oneLine(
        ref.replace('refs/heads/', 'the branch ').replace('refs/tags/', 'the tag '),
      );
      if (peeled.ok) await add({ commit: peeled.stdout, place: 'aside', name: what });
    }
    for (const commit of refs.has('refs/stash') ? await stashesOf(git) : []) {
      await add({ commit, place: 'aside', name: 'a stash' });
    }
    for (const dir of worktrees) {
      const other = await search.gitIn(dir);
      const there = other && (await statusIfSound(other));
      if (!other || there?.head === undefined) continue;
      const files = {
        status: there,
        message,
        limit,
        known,
        parent: there.head,
        skipped: worktrees,
      };
      const { commit, tooLarge: more } = await commitFiles(other, files);
      tooLarge.push(...more);
      // That commit includes the worktree's branch, which need not be kept twice.
      finds = finds.filter((find) => find.place !== 'aside' || find.commit !== there.head);
      await add({ commit, place: 'aside', name: 'a worktree' });
    }
  }
  const { envFiles } = snapshot;
  if (tooLarge.length === 0) return { finds, envFiles };
  const refusal = `The change is over the limit of ${limitMb} MB, so ${listed(tooLarge)} was not kept. Put build output in .gitignore; a person can raise max_change_mb in botminter.yml`;
  return { finds, refusal, envFiles };
}

/** The size of the files that a commit's history adds to what is known. */
async function bytesOf(git: Git, commit: string, known: string[]): Promise<number> {
  const flags = ['--objects', '--no-object-names', commit, '--not', ...known];
  const input = await git.bytes(['rev-list', ...flags]);
  if (input.length === 0) return 0;
  const sizes = await git.run(['cat-file', '--batch-check=%(objectsize)'], { input });
  return sizes.split('\n').reduce((sum, size) => sum + Number(size), 0);
}

/** Each stash as a plain commit, with the untracked files that it holds. */
async function stashesOf(git: Git): Promise<string[]> {
  const index = join(git.dir, '.git', 'botminter-stash');
  const env = { GIT_INDEX_FILE: index };
  const commits: string[] = [];
  const flags = ['--walk-reflogs', '--format=%H %P', '--no-commit-header'];
  for (const line of (await git.run(['rev-list', ...flags, 'refs/stash'])).split('\n')) {
    const [stash, parent, , untracked] = line.split(' ');
    if (!stash || !parent) continue;
    await git.run(['read-tree', stash, ...(untracked ? [untracked] : [])], { env });
    const tree = await git.run(['write-tree'], { env });
    commits.push(await git.run(['commit-tree', '-p', parent, '-m', 'Work from a stash', tree]));
  }
  await rm(index, { force: true });
  return commits;
}

async function worktreesOf(git: Git): Promise<string[]> {
  if ((await listFolders(join(git.dir, '.git', 'worktrees'))).length === 0) return [];
  const listing = await git.run(['worktree', 'list', '--porcelain', '-z']);
  const dirs = [...listing.matchAll(/(?:^|\0)worktree ([^\0]+)/g)]
    .map(([, dir = '']) => dir)
    .slice(1);
  const present = await Promise.all(dirs.map(isFolder));
  return dirs.filter((_, index) => present[index]);
}
