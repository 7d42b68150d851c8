import { detach } from '../support/detach.js';
import type { Git } from '../support/git/git.js';

const MANIFEST =
  /(?:^|\/)(?:package\.json|go\.mod|Gemfile|composer\.json|Cargo\.toml|pom\.xml|build\.sbt|mix\.exs|\.gitattributes)$/;

const lastListings = new WeakMap<Git, Map<RegExp, { commit: string; paths: string[] }>>();

/** The files of a commit that say how to check it out: its package manifests and `.gitattributes`. */
export function manifestsOf(git: Git, commit: string): Promise<string[]> {
  return filesOf(git, commit, MANIFEST);
}

/** A large tree is slow to list, so each answer for a pattern is worked out from the last. */
export async function filesOf(git: Git, commit: string, pattern: RegExp): Promise<string[]> {
  if (!lastListings.has(git)) lastListings.set(git, new Map());
  const last = lastListings.get(git)?.get(pattern);
  if (last?.commit === commit) return last.paths;
  const flags = ['-r', '-z', '--name-only'];
  const diff =
    last && (await git.attempt(['diff-tree', ...flags, '--diff-filter=AD', last.commit, commit]));
  const listing = diff?.ok ? diff.stdout : await git.run(['ls-tree', ...flags, commit]);
  const paths = new Set(diff?.ok ? last?.paths : []);
  for (const path of listing.split('\0')) {
    if (pattern.test(path) && !paths.delete(path)) paths.add(path);
  }
  const found = detach([...paths].sort());
  lastListings.get(git)?.set(pattern, { commit, paths: found });
  return found;
}
