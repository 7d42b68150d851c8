import { hostAt } from '../hosts/open-host.js';
import type { Context } from '../support/context.js';
import type { HomeClone } from '../support/git/home-clone.js';
import { isLocalPath } from './team.js';

/** Throws if the host gives no answer, and then nothing is published. */
export async function isPrivateHome(ctx: Context, { home }: HomeClone): Promise<boolean> {
  return isLocalPath(home.url) || hostAt(ctx, home.url).isPrivate();
}
