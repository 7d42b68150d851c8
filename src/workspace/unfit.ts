import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../support/context.js';
import { isEnvFile, learnEnvFiles } from '../support/env-files.js';
import { unlessMissing } from '../support/files.js';
import { GitObjects } from '../support/git/objects.js';
import type { Git } from '../support/git/git.js';
import { type Mask, maskOf } from '../support/mask.js';
import { oneLine } from '../support/text.js';
import { TEAM_REPO } from './workspace.js';

const MAX_COMMITTED_BYTES = 10 * 1024 * 1024;

/** Learns the secrets of a workspace's `.env` files. A checkout's are learnt as it is set up. */
export function learnWorkspace(dir: string): void {
  learnEnvFiles(dir, { skipped: ['code', TEAM_REPO] });
}

/** A workspace is pushed, so what an agent left in it must neither leak nor block the push. */
export async function unfitToCommit(ctx: Context, git: Git, paths: string[]): Promise<string[]> {
  learnWorkspace(git.dir);
  const mask = maskOf(ctx.env).text;
  const unfit: string[] = [];
  for (const path of paths) {
    const isNewEnv = isEnvFile(path) && !(await git.attempt(['cat-file', '-e', `HEAD:${path}`])).ok;
    const reason = isNewEnv
      ? 'a file named .env* stays on this machine'
      : await objectionTo(git.dir, path, mask);
    if (reason === undefined) continue;
    ctx.report.warn(`${oneLine(path)} in the workspace is not committed: ${reason}.`);
    unfit.push(path);
  }
  return unfit;
}

/** Whether a commit adds a `.env` file or a huge one, or holds a secret in a file or its message. */
export async function isUnfitCommit(ctx: Context, git: Git, commit: string): Promise<boolean> {
  const objects = new GitObjects(git);
  const [before, after] = [await objects.list(`${commit}^`), await objects.list(commit)];
  const oldPaths = new Set(before.map(({ path }) => path));
  const paths = after.map(({ path }) => path).filter((path) => !oldPaths.has(path));
  const oldBlobs = new Set(before.map(({ blob }) => blob));
  const added = after.filter(({ blob }) => !oldBlobs.has(blob));
  if (paths.some(isEnvFile) || added.some(({ size }) => size > MAX_COMMITTED_BYTES)) return true;
  const contents = await objects.readAll(added.map(({ blob }) => blob));
  const message = await git.run(['cat-file', 'commit', commit]);
  learnWorkspace(git.dir);
  const mask = maskOf(ctx.env).text;
  return [message, ...paths, ...contents].map(String).some((text) => mask(text) !== text);
}

async function objectionTo(
  dir: string,
  path: string,
  mask: Mask['text'],
): Promise<string | undefined> {
  if (path.endsWith('/')) return 'it is a git repo of its own';
  const found = await unlessMissing(lstat(join(dir, path)));
  if (!found?.isFile()) return undefined;
  if (found.size > MAX_COMMITTED_BYTES) return `it is over ${MAX_COMMITTED_BYTES} bytes`;
  const text = await readFile(join(dir, path), 'utf8').catch(() => undefined);
  if (text === undefined) return 'it cannot be read';
  return mask(text) === text && mask(path) === path ? undefined : 'it holds a secret';
}
