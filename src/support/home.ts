import { join } from 'node:path';
import { exists } from './files.js';
import { withLock } from './lock.js';

/** Where a team repo's truth lives: its `origin` if it has one, else its own folder. */
export interface Home {
  /** A URL or an absolute path that git can fetch from and push to. */
  url: string;
  branch: string;
  isRemote: boolean;
}

/**
 * Runs work that moves the branch of a home. Two pushes at once into a checked-out branch can leave
 * the loser's files in the checkout, so writers to a folder take turns.
 */
export async function takeTurnAt<T>(home: Home, work: () => Promise<T>): Promise<T> {
  const isCheckout = !home.isRemote && (await exists(join(home.url, '.git', 'HEAD')));
  return isCheckout ? withLock(join(home.url, '.git', 'botminter-home'), work) : work();
}
