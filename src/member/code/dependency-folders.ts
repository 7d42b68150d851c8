import { cp, stat, utimes } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { unlessMissing } from '../../support/files.js';
import type { Git } from '../../support/git/git.js';

/** Names that only package managers use. */
export const ANYWHERE = [
  ...['node_modules', '.yarn', '.pnp.*', '.venv', 'venv', '.tox', '*.egg-info'],
  ...['.bundle', '.gradle', 'Pods'],
];

/** Names that source folders have too, by the file beside which they hold dependencies. */
const BESIDE = new Map([
  ['go.mod', 'vendor'],
  ['Gemfile', 'vendor'],
  ['composer.json', 'vendor'],
  ['Cargo.toml', 'target'],
  ['pom.xml', 'target'],
  ['build.sbt', 'target'],
  ['mix.exs', 'deps'],
]);

/** What stays in a checkout from job to job if the project ignores it, as git's patterns. */
export async function dependencyPatterns(git: Git, commit: string): Promise<string[]> {
  const beside = (await filesOf(git, commit)).flatMap((path) => {
    const name = BESIDE.get(basename(path));
    return name === undefined ? [] : [patternOf(join(dirname(path), name))];
  });
  return [...ANYWHERE, ...beside];
}

/** Of those, the ones whose tool itself sees that they fit the source, and which are slow to make. */
export function isBuildCache(path: string): boolean {
  return ['target', '.gradle'].includes(basename(path));
}

/** The pattern that matches only this path. */
export function patternOf(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;
}

/**
 * Gives a checkout the npm packages that it lacks and that hats have installed in `lenders` since.
 * Other dependencies hold their own path, so a copy would run the lender's code.
 */
export async function borrowPackages(
  git: Git,
  { commit, dir, lenders }: { commit: string; dir: string; lenders: string[] },
): Promise<void> {
  const manifests = (await filesOf(git, commit)).filter(
    (path) => basename(path) === 'package.json',
  );
  for (const folder of new Set(['.', ...manifests.map(dirname)])) {
    const own = join(dir, folder, 'node_modules');
    const since = (await unlessMissing(stat(own)))?.mtime.getTime() ?? 0;
    let newest = since;
    for (const theirs of lenders.map((lender) => join(lender, folder, 'node_modules'))) {
      const found = await unlessMissing(stat(theirs));
      if (!found?.isDirectory() || found.mtime.getTime() <= since) continue;
      try {
        await cp(theirs, own, { recursive: true, force: false, verbatimSymlinks: true });
        newest = Math.max(newest, found.mtime.getTime());
      } catch {
        // An install is under way there. The next job tries again.
      }
    }
    await unlessMissing(utimes(own, new Date(newest), new Date(newest)));
  }
}

async function filesOf(git: Git, commit: string): Promise<string[]> {
  return (await git.run(['ls-tree', '-r', '-z', '--name-only', commit])).split('\0');
}
