import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../support/context.js';
import { exists, findUp } from '../support/files.js';
import { Git } from '../support/git/git.js';
import { PINNED_TOOL, TEAM_TEMPLATE } from '../support/installation.js';

// A team's copies of the tool and its skeletons are not the team's to edit.
const SKIPPED = ['.git', 'node_modules', '.ralph', PINNED_TOOL, TEAM_TEMPLATE];

/** The files below a folder. In a repo, those that git ignores are left out. No link is followed. */
export async function listFiles(ctx: Context, dir: string): Promise<string[]> {
  const known = (await findUp(dir, '.git')) === undefined ? [] : await knownToGit(ctx, dir);
  return (known.length > 0 ? known : await walk(ctx, dir)).sort();
}

async function knownToGit(ctx: Context, dir: string): Promise<string[]> {
  const flags = ['-z', '--cached', '--others', '--exclude-standard', '--deduplicate'];
  const { ok, stdout } = await new Git(ctx, dir).attempt(['ls-files', ...flags]);
  // A path that ends in a slash is another repo, such as a clone of a project.
  return (ok ? stdout.split('\0') : [])
    .filter((path) => path.split('/').every((name) => name !== '' && !SKIPPED.includes(name)))
    .map((path) => join(dir, path));
}

async function walk(ctx: Context, dir: string): Promise<string[]> {
  const lists: string[][] = [];
  for (const entry of await readdir(dir, { withFileTypes: true })) {
    const path = join(dir, entry.name);
    if (SKIPPED.includes(entry.name)) continue;
    if (!entry.isDirectory()) lists.push([path]);
    else lists.push(await ((await exists(join(path, '.git'))) ? listFiles : walk)(ctx, path));
  }
  return lists.flat();
}
