import { basename } from 'node:path';
import * as z from 'zod';
import type { Git } from '../support/git/git.js';
import { GitObjects } from '../support/git/objects.js';
import { parseJson } from '../support/json.js';
import { isInstalled } from './dependency-folders.js';

/** The manifests of tools that install packages in a step of its own. */
const NEEDS_INSTALL =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|Gemfile|Podfile|composer\.json|mix\.exs)$|requirements.*\.txt$/;

const packageSchema = z.record(z.string(), z.unknown());

/** Whether a commit's checks may depend on packages that somebody must install. `ignored` is what its checkout holds. */
export async function needsPackages(git: Git, commit: string, ignored: string[]): Promise<boolean> {
  const objects = new GitObjects(git);
  const files = await objects.list(commit);
  if (files.some(({ path }) => NEEDS_INSTALL.test(path))) return true;
  const named = (name: string): string[] =>
    files.flatMap(({ path, blob }) => (basename(path) === name ? blob : []));
  const packages = named('package.json');
  // Go fetches its own packages, unless it finds a vendor folder.
  if (packages.length + named('go.mod').length > 0 && ignored.some(isInstalled)) return true;
  return (await objects.readAll(packages)).some((bytes) =>
    Object.entries(packageSchema.safeParse(parseJson(String(bytes))).data ?? {}).some(
      ([key, value]) => /dependencies$/i.test(key) && Object.keys(value ?? {}).length > 0,
    ),
  );
}
