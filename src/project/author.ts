import { MEMBER_DOMAIN } from '../history/commits.js';
import { agentEnvironment } from '../run/environment.js';
import type { Author } from '../support/git/objects.js';
import type { MemberSetup } from '../workspace/setup.js';

/** The variables that make a member the author of commits. Its `cli.env` may name another. */
export function authorOf({
  ctx,
  member,
  config,
}: Pick<MemberSetup, 'ctx' | 'member'> & { config: Pick<MemberSetup['config'], 'cli'> }): Author {
  const operators = { GIT_AUTHOR_NAME: undefined, GIT_AUTHOR_EMAIL: undefined };
  const given = agentEnvironment({ ...ctx.env, ...operators }, [], config.cli.env);
  return {
    GIT_AUTHOR_NAME: given.GIT_AUTHOR_NAME || member,
    GIT_AUTHOR_EMAIL: given.GIT_AUTHOR_EMAIL || member + MEMBER_DOMAIN,
  };
}
