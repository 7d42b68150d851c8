import { posix } from 'node:path';
import type { Context } from '../support/context.js';
import { ENV_IGNORES } from '../support/env-files.js';
import { UserError } from '../support/errors.js';
import type { Git } from '../support/git/git.js';
import { oneLine } from '../support/text.js';
import {
  below,
  type FileEntry,
  type FileSet,
  filterPaths,
  isWithin,
  LINK,
  overlay,
  placedIn,
  readCommit,
  textFile,
  textOf,
} from '../team/file-set.js';
import { SET_ASIDE } from './set-aside.js';
import { submoduleUrl } from './submodule.js';
import { TEAM_REPO, type Workspace } from './workspace.js';

/** Lists what the last sync surfaced, so that the next can tell it from what the member made. */
export const MANIFEST = '.surfaced';

const IGNORED = ['.ralph/', '/poll-log.txt*', '/code/', ...ENV_IGNORES, '.env'];
const RESERVED = ['.ralph', 'code', TEAM_REPO, SET_ASIDE, MANIFEST];
const MAX_LINKS = 100;

/** False for a path that would leave the workspace, or overwrite what is not the team's. */
export function maySurface(path: string): boolean {
  const parts = path.toLowerCase().split('/');
  const [top = ''] = parts;
  const isPlain = parts.every((part) => !/^(\.{0,2}|\.git)$|[\\\p{Cc}]/u.test(part));
  return isPlain && !RESERVED.includes(top) && !top.startsWith('poll-log.txt');
}

/** All that a workspace gets from the team at `commit`. It is read from git, never from a disk. */
export async function filesToSurface(
  ctx: Context,
  git: Git,
  workspace: Workspace,
  commit: string,
): Promise<FileSet> {
  const folder = `team/${workspace.member}`;
  const files = below(await new LinkResolver(ctx, git, commit).read(folder), folder);
  if (files.size === 0) {
    throw new UserError(
      `The team's home has no ${folder}/ on branch '${workspace.home.branch}'. Commit${workspace.home.isRemote ? ' and push' : ''} it first.`,
    );
  }
  const ignores = `${IGNORED.join('\n')}\n${textOf(files.get('.gitignore'))}`;
  return filterPaths(files, maySurface)
    .set('.gitignore', textFile(ignores))
    .set('.gitmodules', textFile(gitmodules(workspace)));
}

function gitmodules(workspace: Workspace): string {
  const settings = { path: TEAM_REPO, url: submoduleUrl(workspace), branch: workspace.home.branch };
  const lines = Object.entries(settings).map(
    ([key, value]) => `\t${key} = ${/["\\#;\s]/.test(value) ? JSON.stringify(value) : value}\n`,
  );
  return `[submodule "${TEAM_REPO}"]\n${lines.join('')}`;
}

/** Replaces each link by a copy of what it names in the same commit, or else leaves it out. */
class LinkResolver {
  private followed = 0;

  constructor(
    private readonly ctx: Context,
    private readonly git: Git,
    private readonly commit: string,
  ) {}

  /** `trail` holds the links that led here. */
  async read(path: string, trail: string[] = []): Promise<FileSet> {
    const parts: FileSet[] = [];
    for (const [found, file] of await readCommit(this.git, this.commit, path)) {
      if (file.mode !== LINK) parts.push(new Map([[found, file]]));
      else parts.push(await this.follow(found, file.content.toString(), [...trail, found]));
    }
    return overlay(...parts);
  }

  private async follow(link: string, text: string, trail: string[]): Promise<FileSet> {
    const target = posix.join(posix.dirname(link), text).replace(/\/$/, '');
    const leadsOut = posix.isAbsolute(text) || isWithin(target, '..');
    const loops = trail.some((seen) => isWithin(seen, target)) || ++this.followed > MAX_LINKS;
    const files = leadsOut || loops ? new Map<string, FileEntry>() : await this.read(target, trail);
    if (files.size === 0) {
      this.ctx.report.warn(
        `${oneLine(link)} is a link to no file in the team repo, so it is left out.`,
      );
    }
    const file = files.get(target);
    return file ? new Map([[link, file]]) : placedIn(link, below(files, target));
  }
}
