import { basename } from 'node:path';
import { GitObjects } from '../support/git/objects.js';
import { buildsOnInstall, installsProject, requiresProject } from './installs-project.js';
import type { ProjectRepo } from './project-repo.js';

/** The files that say what is to be installed, at any depth. */
const MANIFEST =
  /^(package\.json|.*[-.]lock(\.json|\.yaml|b|ed|file)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.(npm|yarn|nvm)rc(\.yml)?|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|Pipfile|(uv|poetry|pixi|\.?mise)\.toml|environment.*\.ya?ml|\.(python|ruby|node)-version|go\.(mod|sum|work)|Cargo\.toml|rust-toolchain(\.toml)?|Gemfile|.*\.gemspec|composer\.json|mix\.exs|pom\.xml|.*\.gradle(\.kts)?|gradle\.properties|.*\.versions\.toml|\.tool-versions|Makefile|.*\.patch)$/;

/** pip's lists, by their own name or their folder's. */
const REQUIREMENTS = /(requirements|constraints|\breqs\b).*\.(txt|in|pip)$/;

/** These two kinds name more files in turn. */
const SCRIPT = /\.(sh|bash|mk)$|(^|\/)[^./]+$/;
const LIST = /\.(txt|in|pip)$/;

/** The file that a command reads without naming it. */
const READ_BY = new Map([
  ['make', 'Makefile'],
  ['just', 'justfile'],
]);

interface TreeEntry {
  /** As `git ls-tree` prints it. */
  line: string;
  path: string;
}

/**
 * The entries of a commit's tree that the project's setup depends on: manifests, submodules, and the
 * files that it names. All of them if it installs the project itself, or if there is no such file.
 */
export async function setupInputs(
  { git, project }: ProjectRepo,
  commit: string,
): Promise<string[]> {
  const lines = (await git.run(['ls-tree', '-r', '-z', commit])).split('\0').filter(Boolean);
  const entries = lines.map((line) => ({ line, path: line.slice(line.indexOf('\t') + 1) }));
  const read = async (files: TreeEntry[], kind: RegExp): Promise<string[]> => {
    const blobs = files
      .filter(({ path }) => kind.test(path))
      .flatMap(({ line }) => /^\d+ blob (\w+)/.exec(line)?.[1] ?? []);
    const found = await new GitObjects(git).readAll(blobs);
    return found.flatMap((bytes) => (bytes && !bytes.includes(0) ? String(bytes) : []));
  };

  const named = new Set<TreeEntry>();
  const scripts = [...project.setup];
  for (let more = project.setup; more.length > 0;) {
    const news = namedIn(more, entries).filter((entry) => !named.has(entry));
    for (const entry of news) named.add(entry);
    const [called, lists] = [await read(news, SCRIPT), await read(news, LIST)];
    if (lists.some(requiresProject)) return lines;
    scripts.push(...called);
    more = [...called, ...lists];
  }
  if (scripts.some(installsProject)) return lines;
  if (buildsOnInstall(scripts, await read(entries, /(^|\/)package\.json$/))) return lines;

  const inputs = entries.filter(
    (entry) =>
      named.has(entry) ||
      MANIFEST.test(basename(entry.path)) ||
      REQUIREMENTS.test(entry.path) ||
      entry.line.startsWith('160000'),
  );
  return inputs.length > 0 ? inputs.map(({ line }) => line) : lines;
}

/** A command may run in any folder, so a word names every file whose path ends in it. */
function namedIn(texts: string[], entries: TreeEntry[]): TreeEntry[] {
  const words = texts
    .flatMap((text) => text.replace(/(^|\s)#.*/g, '').split(/[\s;&|<>='"()]+/))
    .map((word) => READ_BY.get(word) ?? word.replace(/^-[rc]|^(\$[^/]*\/|\.{0,2}\/)+/, ''));
  const names = new Set(words.map((word) => basename(word)));
  return entries.filter(
    ({ path }) =>
      names.has(basename(path)) && words.some((word) => `/${path}`.endsWith(`/${word}`)),
  );
}
