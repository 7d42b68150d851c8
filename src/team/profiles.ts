import type { Context } from '../support/context.js';
import { PROCESS_FILE } from '../support/file-names.js';
import { readFolder } from './file-set.js';
import { profileNames, resolveProfile } from './template/profile.js';
import { roleNames } from './template/roles.js';

interface ProfileSummary {
  name: string;
  description: string;
  extends: string | null;
  roles: string[];
  /** Its members work on issues. Without a process they only watch the board. */
  hasProcess: boolean;
}

/** The profiles that `init` knows by name. */
export function listProfiles(ctx: Context): ProfileSummary[] {
  const skeletons = readFolder(ctx.tool.skeletons);
  return profileNames(skeletons).map((name) => {
    const profile = resolveProfile(skeletons, name);
    return {
      name,
      description: profile.description,
      extends: profile.extends ?? null,
      roles: roleNames({ profile, ownRoles: new Map() }),
      hasProcess: profile.files.has(PROCESS_FILE),
    };
  });
}
