import { SANDBOX_IS_OFF } from '../team/sandbox-config.js';
import type { TeamStatus } from './status.js';

/** What a person should know, unless every member that has run was confined. */
export function sandboxNote({
  sandbox,
  members,
}: Pick<TeamStatus, 'sandbox' | 'members'>): string | undefined {
  if (sandbox === 'off') return SANDBOX_IS_OFF;
  const names = members.flatMap(({ member, isConfined }) => (isConfined === false ? member : []));
  if (names.length === 0) return undefined;
  return `Not confined in the last shift: ${names.join(', ')}. 'botminter doctor' on that machine says why.`;
}
