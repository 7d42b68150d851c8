import { join } from 'node:path';
import { exists } from '../files.js';
import { withLock } from '../lock.js';

/** Where a team repo's truth lives: its `origin` if it has one, else its own folder. */
export interface Home {
  /** A URL or an absolute path that git can fetch from and push to. */
  url: string;
  branch: string;
  isRemote: boolean;
}

/**
 * Runs work that moves the branch of a team's checkout. Two pushes at once into a checked-out branch
 * can leave the loser's files there, so writers take turns.
 */
export async function takeTurnAt<T>(dir: string, work: () => Promise<T>): Promise<T> {
  const isCheckout = await exists(join(dir, '.git', 'HEAD'));
  return isCheckout ? withLock(join(dir, '.git', 'botminter-home'), work) : work();
}
