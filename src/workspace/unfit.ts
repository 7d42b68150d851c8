import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from '../support/context.js';
import { unlessMissing } from '../support/files.js';
import { GitObjects } from '../support/git/objects.js';
import type { Git } from '../support/git/git.js';
import { redactor } from '../support/secrets.js';
import { oneLine } from '../support/text.js';

const MAX_COMMITTED_BYTES = 10 * 1024 * 1024;

/** A workspace is pushed, so what an agent left in it must neither leak nor block the push. */
export async function unfitToCommit(ctx: Context, dir: string, paths: string[]): Promise<string[]> {
  const redact = redactor(ctx.env);
  const unfit: string[] = [];
  for (const path of paths) {
    const reason = await objectionTo(join(dir, path), redact);
    if (reason === undefined) continue;
    ctx.report.warn(`${oneLine(path)} in the workspace is not committed: ${reason}.`);
    unfit.push(path);
  }
  return unfit;
}

/** Whether a commit's message, or a file that it adds or changes, holds a secret or is too big. */
export async function isUnfitCommit(ctx: Context, git: Git, commit: string): Promise<boolean> {
  const objects = new GitObjects(git);
  const before = new Set((await objects.list(`${commit}^`)).map(({ blob }) => blob));
  const added = (await objects.list(commit)).filter(({ blob }) => !before.has(blob));
  if (added.some(({ size }) => size > MAX_COMMITTED_BYTES)) return true;
  const contents = await objects.readAll(added.map(({ blob }) => blob));
  const message = await git.run(['cat-file', 'commit', commit]);
  const redact = redactor(ctx.env);
  return [message, ...contents].map(String).some((text) => redact(text) !== text);
}

async function objectionTo(
  path: string,
  redact: (text: string) => string,
): Promise<string | undefined> {
  if (path.endsWith('/')) return 'it is a git repo of its own';
  const found = await unlessMissing(lstat(path));
  if (!found?.isFile()) return undefined;
  if (found.size > MAX_COMMITTED_BYTES) return `it is over ${MAX_COMMITTED_BYTES} bytes`;
  const text = await readFile(path, 'utf8').catch(() => undefined);
  if (text === undefined) return 'it cannot be read';
  return redact(text) === text ? undefined : 'it holds a secret';
}
