import { oneLine } from '../support/text.js';
import { SANDBOX_IS_OFF } from '../team/sandbox-config.js';
import type { TeamStatus } from './status.js';

/** What a person should know, unless every member that has run was confined. */
export function sandboxNote({
  sandbox,
  members,
}: Pick<TeamStatus, 'sandbox' | 'members'>): string | undefined {
  if (sandbox === 'off') return SANDBOX_IS_OFF;
  const held = members.flatMap(({ member, sandboxProblem }) =>
    sandboxProblem === undefined ? [] : `${member} only polls. ${oneLine(sandboxProblem)}`,
  );
  const names = members.flatMap(({ member, isConfined }) => (isConfined === false ? member : []));
  const loose = names.length > 0 ? [`Not confined in the last shift: ${names.join(', ')}.`] : [];
  return [...held, ...loose].join('\n') || undefined;
}
