import { join } from 'node:path';
import { UserError } from '../support/errors.js';
import { MEMBER_CONFIG_FILE } from '../support/file-names.js';
import { readText } from '../support/files.js';
import { parseMemberConfig } from '../team/member-config.js';
import { type Checkout, listMembers } from '../team/team.js';

/** The members that are not paused. */
export async function activeMembers(checkout: Checkout): Promise<string[]> {
  const members = await listMembers(checkout);
  const paused = await Promise.all(members.map((member) => isPaused(checkout, member)));
  return members.filter((_, index) => !paused[index]);
}

async function isPaused({ dir }: Checkout, member: string): Promise<boolean> {
  try {
    const text = await readText(join(dir, 'team', member, MEMBER_CONFIG_FILE));
    return parseMemberConfig(text ?? '').paused;
  } catch (error) {
    // A broken file must not hold up the others. That member's own job says what is wrong.
    if (error instanceof UserError) return false;
    throw error;
  }
}
