import { repositoryAt } from '../hosts/github/server.js';
import type { Context } from '../support/context.js';
import type { HomeClone } from '../support/git/home-clone.js';
import { githubFor } from '../hosts/github/app.js';
import { isLocalPath } from './team.js';

/** Throws if GitHub does not say, and then nothing is published. */
export async function isPrivateHome(ctx: Context, { home }: HomeClone): Promise<boolean> {
  const place = repositoryAt(ctx.env, home.url);
  if (!place) return isLocalPath(home.url);
  const need = { to: 'see whether the team repo is private', permission: 'contents: read' };
  const route = 'GET /repos/{owner}/{repo}';
  return (
    (await githubFor(ctx, place, 'read').rest<{ private?: boolean }>(route, place, need))
      .private === true
  );
}
