import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import type { Context } from '../support/context.js';
import { MEMBER_CONFIG_FILE } from '../support/file-names.js';
import { exists } from '../support/files.js';
import type { Finding } from '../support/finding.js';
import { TEAM_TEMPLATE } from '../support/installation.js';
import {
  type FileSet,
  filterPaths,
  isWithin,
  overlay,
  placedIn,
  readFolder,
} from '../team/file-set.js';
import { memberKeysSchema } from '../team/member-config.js';
import { inTemporaryFolder } from '../support/temporary-folder.js';
import { resolveProfile } from '../team/template/profile.js';
import { OWN_ROLES, renderRole, roleNames, type RoleSources } from '../team/template/roles.js';
import { checkYamlFile, orFinding } from './findings.js';
import { type CheckedMember, checkMember } from './member.js';

export const PROFILE_ROLES = 'members';

/** A profile's folder, laid over the shipped profile that it extends. */
export function profileSources(ctx: Context, dir: string): RoleSources {
  const folder = `profiles/${basename(dir)}`;
  const others = filterPaths(readFolder(ctx.tool.skeletons), (path) => !isWithin(path, folder));
  const skeletons = overlay(others, placedIn(folder, readFolder(dir)));
  return { skeletons, profile: resolveProfile(skeletons, basename(dir)), ownRoles: new Map() };
}

/** Where `add-member` would take a team's roles from. */
export function teamSources(dir: string, profile: string): RoleSources {
  const skeletons = readFolder(join(dir, TEAM_TEMPLATE));
  const ownRoles = readFolder(join(dir, OWN_ROLES));
  return { skeletons, ownRoles, profile: resolveProfile(skeletons, profile) };
}

/** Checks each role as it would be hired. `folder` holds the roles' own files. */
export async function checkRoles(
  ctx: Context,
  sources: RoleSources,
  folder: string,
): Promise<Map<string, CheckedMember>> {
  const checked = new Map<string, CheckedMember>();
  for (const role of roleNames(sources)) {
    const dir = join(folder, role);
    const memberFile = join(dir, MEMBER_CONFIG_FILE);
    let hired: CheckedMember = { findings: [] };
    const findings = await orFinding(memberFile, async () => {
      // Hiring fills in `role`, which moves the lines of this file; so it is checked as written.
      const schema = memberKeysSchema.partial({ role: true }).nullable();
      const written = await checkYamlFile(memberFile, schema);
      if (written.value === undefined) return written.findings;
      hired = await checkHired(ctx, renderRole(sources, role), dir);
      return [...written.findings, ...hired.findings.filter(({ file }) => file !== memberFile)];
    });
    checked.set(role, { ...hired, findings });
  }
  return checked;
}

/** Imports are read from disk, and a role's files come from several folders. */
function checkHired(ctx: Context, files: FileSet | undefined, dir: string): Promise<CheckedMember> {
  return inTemporaryFolder(async (scratch) => {
    for (const [path, { content }] of files ?? []) {
      await mkdir(dirname(join(scratch, path)), { recursive: true });
      await writeFile(join(scratch, path), content);
    }
    const checked = await checkMember(ctx, scratch);
    const findings = checked.findings.map((finding) => traceBack(finding, scratch, dir));
    return { ...checked, findings: await Promise.all(findings) };
  });
}

async function traceBack(finding: Finding, scratch: string, dir: string): Promise<Finding> {
  const path = relative(scratch, finding.file);
  const [own, common] = [join(dir, path), join(dirname(dir), '_common', path)];
  const file = !(await exists(own)) && (await exists(common)) ? common : own;
  return { ...finding, file, message: finding.message.replaceAll(scratch, dir) };
}
