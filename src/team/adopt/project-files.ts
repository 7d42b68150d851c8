import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import type { Git } from '../../support/git/git.js';
import { bareGit } from '../../support/git/repos.js';
import { PROJECT_TOKEN_VARIABLE } from '../../support/secrets.js';
import { decodeText } from '../../support/text.js';
import { inTemporaryFolder } from '../../support/temporary-folder.js';

/** Larger files are not fetched, so adopting a repo full of assets stays quick. */
const MAX_FILE_BYTES = 1024 * 1024;
const USUAL_BRANCHES = ['main', 'master'];

/** The files on a project's default branch. */
export interface ProjectFiles {
  paths: ReadonlySet<string>;
  /** Empty for a file that is not there. */
  read(path: string): Promise<string>;
}

/** Fetches the project's newest commit into a temporary repo. None of its code is run. */
export function withProjectFiles<T>(
  ctx: Context,
  url: string,
  use: (files: ProjectFiles) => Promise<T>,
): Promise<T> {
  return inTemporaryFolder(async (dir) => {
    const git = bareGit(ctx, dir, { token: ctx.env[PROJECT_TOKEN_VARIABLE] || undefined });
    const paths = new Set(await fetchPaths(git, url));
    return use({ paths, read: async (path) => (paths.has(path) ? readFile(git, path) : '') });
  });
}

async function fetchPaths(git: Git, url: string): Promise<string[]> {
  const reach = async (args: string[]): Promise<string> => {
    const result = await git.attempt(args);
    if (result.ok) return result.stdout;
    throw new UserError(
      `Cannot read ${url} (${git.explain(result)}). Check the URL; a private repo on GitHub needs GH_TOKEN or ${PROJECT_TOKEN_VARIABLE}.`,
    );
  };
  const refs = await reach(['ls-remote', '--symref', '--', url, 'HEAD', ...USUAL_BRANCHES]);
  const named = /^ref: refs\/heads\/(.+)\tHEAD\n\w+\tHEAD$/m.exec(refs)?.[1];
  const branch = named ?? USUAL_BRANCHES.find((name) => refs.includes(`\trefs/heads/${name}`));
  if (branch === undefined) return [];
  const little = ['--bare', '--no-local', '--depth=1', `--filter=blob:limit=${MAX_FILE_BYTES + 1}`];
  await reach(['clone', '--quiet', ...little, `--branch=${branch}`, '--', url, '.']);
  return (await git.run(['ls-tree', '-r', '-z', '--name-only', 'HEAD'])).split('\0');
}

async function readFile(git: Git, path: string): Promise<string> {
  const size = await git.attempt(['cat-file', '-s', `HEAD:${path}`]);
  if (!size.ok || Number(size.stdout) > MAX_FILE_BYTES) {
    throw new UserError(`${path} is over the limit of 1 MiB.`);
  }
  return decodeText(await git.bytes(['cat-file', 'blob', `HEAD:${path}`]));
}
