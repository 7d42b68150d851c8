import { createHash } from 'node:crypto';
import type { GitObjects, TreeFile } from '../../support/git/objects.js';
import { decodeText, oneLine } from '../../support/text.js';
import type { Snapshot } from '../board.js';
import { MAX_BOARD_FILE_BYTES } from '../limits.js';
import { isBoardFile, ISSUES_DIR, TOO_LARGE } from './board-file.js';
import { type IssueFile, numberInName, readIssue } from './read-issue.js';

const BATCH_BYTES = 8 * 1024 * 1024;
const LINK_MODE = '120000';

export type IndexedFile = TreeFile & IssueFile;

/** Tells which names are the team's own, and so no human's. */
export interface Roster {
  /** Where the files are that say so. One listing serves for them and for the issues. */
  paths: string[];
  /** In lower case. */
  names(files: TreeFile[]): Promise<ReadonlySet<string>>;
}

/** The issue files of one commit. */
export interface IssueIndex {
  head: string;
  /** The roster that the files were read with. */
  names: string;
  byPath: ReadonlyMap<string, IndexedFile>;
  /** Unreadable files too, so that their numbers are not given out again. */
  byNumber: ReadonlyMap<number, IndexedFile>;
  snapshot: Snapshot;
}

/** Parses only the files that differ from those of `previous`. */
export async function indexIssues(
  objects: GitObjects,
  roster: Roster,
  head: string,
  previous: IssueIndex | undefined,
): Promise<IssueIndex> {
  const all = await objects.list(head, ISSUES_DIR, ...roster.paths);
  const listed = all.filter(({ path }) => path.startsWith(ISSUES_DIR) && isBoardFile(path));
  const teamNames = await roster.names(all.filter(({ path }) => !path.startsWith(ISSUES_DIR)));
  const names = [...teamNames].join();
  const known = previous?.names === names ? previous.byPath : undefined;
  const changed = listed.filter(({ path, blob }) => known?.get(path)?.blob !== blob);
  if (previous && changed.length === 0 && listed.length === known?.size)
    return { ...previous, head };

  const read = await readFiles(objects, changed, teamNames);
  const files = listed.flatMap(({ path }) => read.get(path) ?? known?.get(path) ?? []);
  const { byNumber, duplicates } = numberFiles(files);
  const version = createHash('sha256').update(names);
  for (const { path, blob } of files) version.update(path + blob);
  const snapshot = {
    version: version.digest('hex'),
    issues: [...byNumber.values()]
      .flatMap(({ issue }) => (issue?.state === 'open' ? [issue] : []))
      .sort((a, b) => a.number - b.number),
    problems: [...files.flatMap(({ problem }) => problem ?? []), ...duplicates].map(oneLine),
  };
  return { head, names, byPath: new Map(files.map((f) => [f.path, f])), byNumber, snapshot };
}

async function readFiles(
  objects: GitObjects,
  files: TreeFile[],
  teamNames: ReadonlySet<string>,
): Promise<Map<string, IndexedFile>> {
  const read = new Map<string, IndexedFile>();
  for (const file of files) {
    const refusal = refusalOf(file);
    if (refusal) read.set(file.path, { ...file, steps: [], problem: `${file.path}: ${refusal}` });
  }
  for (const batch of batches(files.filter(({ path }) => !read.has(path)))) {
    const contents = await objects.readAll(batch.map(({ blob }) => blob));
    batch.forEach((file, index) => {
      const text = decodeText(contents[index] ?? Buffer.alloc(0));
      read.set(file.path, { ...file, ...readIssue(text, file.path, teamNames) });
    });
  }
  return read;
}

function refusalOf({ mode, size }: TreeFile): string | undefined {
  if (mode === LINK_MODE) return 'This is a link. Put the issue itself in its place.';
  return size > MAX_BOARD_FILE_BYTES ? TOO_LARGE : undefined;
}

function* batches(files: TreeFile[]): Generator<TreeFile[]> {
  let batch: TreeFile[] = [];
  let bytes = 0;
  for (const file of files) {
    batch.push(file);
    if ((bytes += file.size) < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  yield batch;
}

function numberFiles(files: IndexedFile[]): {
  byNumber: Map<number, IndexedFile>;
  duplicates: string[];
} {
  const byNumber = new Map<number, IndexedFile>();
  const duplicates: string[] = [];
  // `7.md` keeps its number against a stray `7 copy.md`.
  for (const file of files.toSorted((a, b) => a.path.length - b.path.length)) {
    const number = file.issue?.number ?? numberInName(file.path);
    if (number === undefined) continue;
    const owner = byNumber.get(number);
    if (owner)
      duplicates.push(`${file.path}: ${owner.path} has number ${number} too. Renumber one.`);
    else byNumber.set(number, file);
  }
  return { byNumber, duplicates };
}
