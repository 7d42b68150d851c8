import { basename, dirname, join } from 'node:path';
import type { Context, Installation } from './context.js';
import { readText } from './files.js';

export const VERSION = '2.0.0';

/** The folders in which a team repo keeps its copy of the tool and of the skeletons. */
export const PINNED_TOOL = '.botminter';
export const TEAM_TEMPLATE = '.team-template';

/** Where this repo is published. A fork that is installed as a CLI changes it here. */
export const PUBLISHED_ACTION = 'botminter/action@v1';

/** In a pinned copy that came from anywhere else: where. */
export const SOURCE_FILE = 'SOURCE';

/** Where the running botminter comes from, as `uses:` names it. */
export async function actionAddress({ env, tool }: Pick<Context, 'env' | 'tool'>): Promise<string> {
  const isAddress = (text: string): boolean => /^[\w.-]+\/[\w.-]+@[\w./+-]+$/.test(text);
  const isCheckout = tool.root === env.GITHUB_WORKSPACE;
  const [repository = '', ref = ''] = isCheckout
    ? [env.GITHUB_REPOSITORY, env.GITHUB_REF_NAME]
    : [env.GITHUB_ACTION_REPOSITORY, env.GITHUB_ACTION_REF];
  const address =
    basename(tool.root) === PINNED_TOOL
      ? (await readText(join(tool.root, SOURCE_FILE)))?.trim()
      : `${repository}@${ref}`;
  return address !== undefined && isAddress(address) ? address : PUBLISHED_ACTION;
}

export function installationAt(dist: string): Installation {
  const root = dirname(dist);
  const isPinned = basename(root) === PINNED_TOOL;
  return {
    root,
    cli: join(dist, 'cli.js'),
    skeletons: isPinned ? join(dirname(root), TEAM_TEMPLATE) : join(root, 'skeletons'),
  };
}
