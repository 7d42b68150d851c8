import parseDiff from 'parse-diff';
import type { FileChange } from '../history/evidence.js';
import type { Range } from '../operator/diff.js';
import { changedFiles, DIFF } from '../project/review/changes.js';
import type { Mask } from '../support/mask.js';
import type { Diff, DiffLine, FileDiff } from './views.js';

const MAX_FILES = 300;
const MAX_FILE_LINES = 3000;
const MAX_FILE_CHARS = 300_000;
const MAX_LINES = 20_000;
const MAX_CHARS = 3_000_000;
const FILE_START = '\ndiff --git ';

/** A change by files. One that is too large is listed without its lines, and hides no other. */
export async function diffOf({ git, from, to, paths }: Range, mask: Mask): Promise<Diff> {
  const changed = await changedFiles(git, from, to, paths);
  const listed = changed.slice(0, MAX_FILES);
  let lines = MAX_LINES;
  const fitting = listed.filter(({ added = 0, removed = 0 }) => {
    const fits = added + removed <= Math.min(MAX_FILE_LINES, lines);
    if (fits) lines -= added + removed;
    return fits;
  });
  const wanted = fitting.flatMap((file) => [file.path, file.from ?? []].flat());
  const patches = wanted.length > 0 ? await patchesOf({ git, from, to, paths: wanted }) : undefined;
  let chars = MAX_CHARS;
  const files = listed.map((file): FileDiff => {
    const patch = patches?.get(file.path);
    const fits = patch !== undefined && patch.length <= Math.min(MAX_FILE_CHARS, chars);
    if (fits) chars -= patch.length;
    if (!fits) return { ...fileDiff(file, ''), isTooLarge: true };
    const shown = mask.strict(patch);
    return { ...fileDiff(file, shown), isMasked: shown !== patch };
  });
  return { files, leftOut: changed.length - listed.length };
}

/** Each file's patch, by its path. The names come from git's list, since a patch quotes odd ones. */
async function patchesOf({ git, from, to, paths = [] }: Range): Promise<Map<string, string>> {
  const args = [...DIFF, '--find-renames', '--patch', from, to, '--', ...paths];
  const [files, text] = await Promise.all([
    changedFiles(git, from, to, paths),
    git.run(args, { env: { GIT_LITERAL_PATHSPECS: '1' } }),
  ]);
  const patches: string[] = [];
  for (const part of `\n${text}`.split(FILE_START).slice(1)) {
    const start = FILE_START + part.slice(0, part.indexOf('\n') + 1);
    // A file that becomes a link has two patches.
    const earlier = patches.at(-1)?.startsWith(start) ? patches.pop() : '';
    patches.push(`${earlier ?? ''}${FILE_START}${part}`);
  }
  if (patches.length !== files.length) throw new Error("git's patch and its list of files differ");
  return new Map(files.map(({ path }, index) => [path, patches[index] ?? '']));
}

function fileDiff({ path, from, isDeleted, added, removed }: FileChange, patch: string): FileDiff {
  const parts = parseDiff(patch.slice(1));
  const [, mode] = [...patch.matchAll(/\nnew (?:file )?mode (\d+)/g)].at(-1) ?? [];
  const marks = [
    isDeleted && 'deleted',
    parts.length === 1 && parts[0]?.new && 'new',
    added === undefined && 'binary',
    mode === '120000' && 'link',
    mode === '160000' && 'submodule',
    mode === '100755' && 'executable',
    mode === '100644' &&
      parts[0]?.oldMode === '100755' &&
      !parts[0].deleted &&
      'no longer executable',
  ].filter((mark) => typeof mark === 'string');
  const hunks = parts
    .flatMap(({ chunks }) => chunks)
    .map(({ content, changes }) => ({
      heading: content,
      // The rest is git's note that the file has no last line end.
      lines: changes.filter(({ content }) => !content.startsWith('\\')).map(lineOf),
    }));
  return { path, from, added, removed, marks, hunks };
}

function lineOf(change: parseDiff.Change): DiffLine {
  const text = change.content.slice(1).replace(/\r$/, '');
  if (change.type === 'normal') return { sign: ' ', text, before: change.ln1, after: change.ln2 };
  return change.type === 'add'
    ? { sign: '+', text, after: change.ln }
    : { sign: '-', text, before: change.ln };
}
