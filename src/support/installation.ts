import { basename, dirname, join } from 'node:path';
import type { Installation } from './context.js';

export const VERSION = '1.2.0';

/** The folders in which a team repo keeps its copy of the tool and of the skeletons. */
export const PINNED_TOOL = '.botminter';
export const TEAM_TEMPLATE = '.team-template';

export function installationAt(dist: string): Installation {
  const root = dirname(dist);
  const isPinned = basename(root) === PINNED_TOOL;
  return {
    root,
    cli: join(dist, 'cli.js'),
    skeletons: isPinned ? join(dirname(root), TEAM_TEMPLATE) : join(root, 'skeletons'),
  };
}
