import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { MAX_TEXT_BYTES } from '../../support/files.js';
import type { Git } from '../../support/git/git.js';
import type { ProjectRepo } from './project-repo.js';

const PROSE =
  /\.(md|markdown|rst|adoc|asciidoc)$|^(change(log|s)|news|history|release[-_]?notes|releases|readme|authors|contributors|thanks|notes|todo)(\.txt)?$/i;
const MAX_BYTES = 8 * MAX_TEXT_BYTES;
const MAX_FILES = 100;

// No prose holds markers this long.
const MARKER_SIZE = 77;
const marker = (sign: string): string => `^${sign}{${MARKER_SIZE}}[^\n]*\n`;
const CONFLICT = new RegExp(['<', '\\|', '=', '>'].map(marker).join('([^]*?)'), 'gm');

export interface Merged {
  tree: string;
  /** The files that only judgement can merge. With any, `tree` is of no use. */
  conflicts?: string[];
  /** The files whose conflicts were settled by keeping the lines of both sides. */
  keptBoth?: string[];
}

/**
 * Merges two commits. Where both only add lines at one place of a prose file, or `main` says
 * `merge=union`, both sides are kept, those of `first` first.
 */
export async function mergeKeepingBoth(
  repo: ProjectRepo,
  [first, second]: [string, string],
  main: string,
): Promise<Merged> {
  const { tree, conflicts, stages } = await repo.mergeTree(first, second);
  if (!conflicts) return { tree };
  if (conflicts.length === 0 || conflicts.length > MAX_FILES) return { tree, conflicts };
  const { git } = repo;
  const dir = await mkdtemp(join(git.dir, 'merge-'));
  try {
    const env = { GIT_INDEX_FILE: join(dir, 'index') };
    await git.run(['read-tree', main], { env });
    const asked = ['check-attr', '--cached', '-z', 'merge', '--', ...conflicts];
    const attributes = (await git.run(asked, { env })).split('\0');
    const entries = new Map<string, string>();
    for (const [index, path] of conflicts.entries()) {
      const driver = attributes[index * 3 + 2] ?? '';
      const isProse = ['unspecified', 'set', 'text'].includes(driver) && PROSE.test(basename(path));
      const [older, ours, theirs] = [1, 2, 3].map((stage) => stages.get(`${stage} ${path}`));
      const isPlain = ours?.mode.startsWith('100') && ours.mode === theirs?.mode;
      if (!isPlain || !(isProse || driver === 'union')) continue;
      const input = await bothSides(git, dir, [ours?.blob, older?.blob, theirs?.blob], !isProse);
      if (input === undefined) continue;
      const blob = await git.run(['hash-object', '-w', '--stdin'], { input });
      entries.set(path, `${ours?.mode ?? ''} ${blob}\t${path}\0`);
    }
    const left = conflicts.filter((path) => !entries.has(path));
    if (left.length > 0) return { tree, conflicts };
    await git.run(['read-tree', tree], { env });
    const input = [...entries.values()].join('');
    await git.run(['update-index', '-z', '--index-info'], { env, input });
    return { tree: await git.run(['write-tree'], { env }), keptBoth: conflicts };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** `blobs` are ours, the older one and theirs. Undefined if that takes judgement. */
async function bothSides(
  git: Git,
  dir: string,
  blobs: (string | undefined)[],
  isUnion: boolean,
): Promise<Buffer | undefined> {
  const paths: string[] = [];
  for (const blob of blobs) {
    if (blob && Number(await git.run(['cat-file', '-s', blob])) > MAX_BYTES) return undefined;
    // latin1 keeps every byte as it is.
    const text = blob ? (await git.bytes(['cat-file', 'blob', blob])).toString('latin1') : '';
    // To add after a last line that has no line end changes that line.
    const end = /[^\n]$/.test(text.slice(-1)) ? (text.includes('\r\n') ? '\r\n' : '\n') : '';
    const path = join(dir, String(paths.length));
    await writeFile(path, text + end, 'latin1');
    paths.push(path);
  }
  const flags = isUnion ? ['--union'] : ['--diff3', `--marker-size=${MARKER_SIZE}`];
  const { exitCode, bytes } = await git.attempt(['merge-file', '--stdout', ...flags, ...paths]);
  // Up to that, the code counts the conflicts. A binary file is an error.
  if (exitCode < 0 || exitCode > 127 || bytes.length === 0) return undefined;
  const text = bytes.toString('latin1');
  if ([...text.matchAll(CONFLICT)].some(([, , older]) => older !== '')) return undefined;
  const kept = text.replace(CONFLICT, (_, ours: string, __, theirs: string) =>
    joined(ours, theirs),
  );
  return Buffer.from(kept, 'latin1');
}

/** Both sides whole, except that headings with which both begin, such as `## Unreleased`, stand once. */
function joined(ours: string, theirs: string): string {
  const opening = /^(?:(?:\r?\n)*#+ [^\n]*\n)/;
  let shared = '';
  for (;;) {
    const [heading] = opening.exec(ours.slice(shared.length)) ?? [];
    if (!heading || !theirs.startsWith(shared + heading)) break;
    shared += heading;
  }
  if (shared === '') return ours + theirs;
  const rest = theirs.slice(shared.length);
  // Items of one list have no blank line between them, and paragraphs need theirs.
  const [, blank = ''] = /^((?:\r?\n)*)[-*+] /.exec(rest) ?? [];
  const endsInItem = /^[-*+] /.test(ours.slice(ours.lastIndexOf('\n', ours.length - 2) + 1));
  if (endsInItem) return ours + rest.slice(blank.length);
  const [gap = ''] = /(?<=\n)(?:\r?\n)+$/.exec(ours.slice(-100)) ?? [];
  return (
    (blank ? ours.slice(0, ours.length - gap.length) : ours) + rest.slice(gap ? blank.length : 0)
  );
}
