import type { Context } from '../support/context.js';
import { githubFor } from './github/app.js';
import type { Forge } from './forge.js';
import { GitHubForge } from './github/forge/github-forge.js';
import { repositoryAt } from './github/server.js';

/** A plain remote has branches and nothing else. Its rules show when it refuses a push. */
const NO_FORGE: Forge = {
  hasPulls: false,
  find: () => Promise.resolve(undefined),
  open: () => Promise.resolve(undefined),
  edit: () => Promise.resolve(),
  activity: () => Promise.resolve(new Map()),
  replies: () => Promise.resolve([]),
  threads: () => Promise.resolve([]),
  answer: () => Promise.resolve(),
  ci: () => Promise.resolve({ jobs: [] }),
  log: () => Promise.resolve(''),
  rules: () => Promise.resolve({ push: 'allowed', requiredChecks: [] }),
};

export function openForge(ctx: Context, url: string, token: string | undefined): Forge {
  const at = repositoryAt(ctx.env, url);
  return at
    ? new GitHubForge({ api: githubFor(ctx, at, 'pulls', token), at }, ctx.clock)
    : NO_FORGE;
}
