import { join } from 'node:path';
import type { Context } from '../support/context.js';
import { PROCESS_FILE } from '../support/file-names.js';
import type { Finding } from '../support/finding.js';
import { textOf } from '../team/file-set.js';
import { PROFILE_FILE, profileSchema } from '../team/template/profile.js';
import { checkYamlFile, orFinding } from './findings.js';
import { hatsOf } from './member.js';
import { checkProcess } from './process.js';
import { checkRoles, PROFILE_ROLES, profileSources } from './roles.js';

/** A profile's settings, roles and process, as a team minted from it would get them. */
export function checkProfile(ctx: Context, dir: string): Promise<Finding[]> {
  const file = join(dir, PROFILE_FILE);
  return orFinding(file, async () => {
    const { findings } = await checkYamlFile(file, profileSchema.nullable());
    if (findings.length > 0) return findings;
    const sources = profileSources(ctx, dir);
    const roles = [...(await checkRoles(ctx, sources, join(dir, PROFILE_ROLES))).values()];
    const ofRoles = roles.flatMap((role) => role.findings);
    const process = sources.profile.files.get(PROCESS_FILE);
    if (!process) return ofRoles;
    const staff = { members: {}, roleHats: roles.flatMap(hatsOf) };
    const isStaffKnown = roles.every(({ loop }) => loop);
    const ofProcess = checkProcess(
      join(dir, PROCESS_FILE),
      isStaffKnown ? staff : undefined,
      textOf(process),
    );
    return [...ofRoles, ...(await ofProcess)];
  });
}
