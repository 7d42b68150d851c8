import { detach } from '../support/detach.js';
import type { Git } from '../support/git/git.js';

const MANIFEST =
  /(?:^|\/)(?:package\.json|go\.mod|Gemfile|composer\.json|Cargo\.toml|pom\.xml|build\.sbt|mix\.exs|\.gitattributes)$/;

const lastListing = new WeakMap<Git, { commit: string; paths: string[] }>();

/**
 * The files of a commit that say how to check it out: its package manifests and `.gitattributes`.
 * A large tree is slow to list, so each answer is worked out from the last.
 */
export async function manifestsOf(git: Git, commit: string): Promise<string[]> {
  const last = lastListing.get(git);
  if (last?.commit === commit) return last.paths;
  const flags = ['-r', '-z', '--name-only'];
  const diff =
    last && (await git.attempt(['diff-tree', ...flags, '--diff-filter=AD', last.commit, commit]));
  const listing = diff?.ok ? diff.stdout : await git.run(['ls-tree', ...flags, commit]);
  const paths = new Set(diff?.ok ? last?.paths : []);
  for (const path of listing.split('\0')) {
    if (MANIFEST.test(path) && !paths.delete(path)) paths.add(path);
  }
  const found = detach([...paths].sort());
  lastListing.set(git, { commit, paths: found });
  return found;
}
