import { join } from 'node:path';
import * as z from 'zod';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { LOOP_CONFIG_FILE, MEMBER_CONFIG_FILE } from '../support/file-names.js';
import { TEAM_TEMPLATE } from '../support/installation.js';
import { checkName } from '../support/names.js';
import { parseYaml } from '../support/yaml.js';
import { type Base, changeTeam, type PushOptions, type TeamChange } from './change/change-team.js';
import {
  below,
  type FileSet,
  foldersOf,
  overlay,
  placedIn,
  readFolder,
  textOf,
} from './file-set.js';
import { parseMemberConfig } from './member-config.js';
import { setYamlValue } from './set-yaml-value.js';
import { memberNotFound, type Team } from './team.js';
import { resolveProfile } from './template/profile.js';
import { OWN_ROLES, renderRole, roleNames, type RoleSources } from './template/roles.js';

interface Hire extends PushOptions {
  role: string;
  name?: string | undefined;
  /** The member whose files it gets, in place of the role's. */
  copy?: string | undefined;
}

export async function addMember(
  ctx: Context,
  team: Team,
  { role, name = role, copy, push }: Hire,
): Promise<TeamChange> {
  checkName(role, 'role');
  checkName(name, 'member');
  if (copy !== undefined) checkName(copy, 'member');
  const folder = `team/${name}`;
  return changeTeam(ctx, team, {
    push,
    plan: async (base) => {
      const present = await base.read(
        'team',
        OWN_ROLES,
        `${TEAM_TEMPLATE}/member`,
        `${TEAM_TEMPLATE}/profiles`,
      );
      const files =
        copy === undefined
          ? hire(roleSources(team, base, present), role)
          : copyOf(below(await filesOf(base, copy), `team/${copy}`), copy, role);
      // Names that differ only in case are one folder, and one git ref, on macOS and Windows.
      const twin = membersIn(present).find((member) => member.toLowerCase() === name.toLowerCase());
      if (twin !== undefined) {
        throw new UserError(
          `Member '${twin}' already exists at team/${twin}/. Remove it first to re-add. To hire a second one, use --name, and --copy ${twin} for the same settings.`,
        );
      }
      return {
        subject: `Add team member: ${name}`,
        edits: placedIn(folder, files),
        scope: [folder],
        message: `Added team member '${name}' at ${folder}/${copy === undefined ? '' : `, as a copy of '${copy}'`}`,
      };
    },
  });
}

/** The member's workspace, and its branch at a remote home, stay. */
export async function removeMember(
  ctx: Context,
  team: Team,
  { member, push }: { member: string } & PushOptions,
): Promise<TeamChange> {
  checkName(member, 'member');
  return changeTeam(ctx, team, {
    push,
    plan: async (base) => ({
      subject: `Remove team member: ${member}`,
      edits: new Map([...(await filesOf(base, member)).keys()].map((path) => [path, null])),
      scope: [`team/${member}`],
      message: `Removed team member '${member}'. Its workspace, if it has one, is untouched.`,
    }),
  });
}

/** `pause` and `resume`. */
export async function setPaused(
  ctx: Context,
  team: Team,
  { member, paused, push }: { member: string; paused: boolean } & PushOptions,
): Promise<TeamChange> {
  checkName(member, 'member');
  const path = `team/${member}/${MEMBER_CONFIG_FILE}`;
  const [subject, done, already] = paused
    ? [
        'Pause',
        `Paused '${member}'. It ends at its next scan and stays stopped.`,
        'is already paused',
      ]
    : ['Resume', `Resumed '${member}'. It may be launched again.`, 'is not paused'];
  return changeTeam(ctx, team, {
    push,
    plan: async (base) => {
      const file = (await filesOf(base, member)).get(path);
      if (!file)
        throw new UserError(`${path} is missing. Add it, with the line 'role: ${member}'.`);
      const changes = parseMemberConfig(textOf(file), path).paused !== paused;
      return {
        subject: `${subject} team member: ${member}`,
        edits: new Map(changes ? [[path, setYamlValue(file, ['paused'], paused)]] : []),
        message: changes ? done : `Member '${member}' ${already}.`,
      };
    },
  });
}

function membersIn(files: FileSet): string[] {
  return foldersOf(below(files, 'team'));
}

async function filesOf(base: Base, member: string): Promise<FileSet> {
  const files = await base.read(`team/${member}`);
  if (files.size === 0) throw memberNotFound(member, membersIn(await base.read('team')));
  return files;
}

function roleSources(team: Team, base: Base, present: FileSet): RoleSources {
  const skeletons = below(present, TEAM_TEMPLATE);
  // A role can be tried before it is committed, but a stale checkout must not undo the remote's.
  const onDisk = readFolder(join(team.dir, OWN_ROLES));
  const ownRoles = base.isCheckedOut ? onDisk : overlay(onDisk, below(present, OWN_ROLES));
  return { skeletons, ownRoles, profile: resolveProfile(skeletons, team.config.profile) };
}

function hire(sources: RoleSources, role: string): FileSet {
  const files = renderRole(sources, role);
  if (!files) {
    const roles = roleNames(sources).join(', ') || `none; add one under ${OWN_ROLES}/`;
    throw new UserError(`No member skeleton found for role '${role}'. Available roles: ${roles}`);
  }
  if (!files.has(LOOP_CONFIG_FILE)) {
    throw new UserError(`Role '${role}' has no ralph.yml. Copy one into ${OWN_ROLES}/${role}/.`);
  }
  const own = sources.ownRoles.get(`${role}/${LOOP_CONFIG_FILE}`);
  if (own) parseYaml(textOf(own), z.looseObject({}), `${OWN_ROLES}/${role}/${LOOP_CONFIG_FILE}`);
  parseMemberConfig(textOf(files.get(MEMBER_CONFIG_FILE)), `${role}/${MEMBER_CONFIG_FILE}`);
  return files;
}

/** A copy is not paused, and leaves the listening to the first: Telegram allows a bot one listener. */
function copyOf(original: FileSet, member: string, role: string): FileSet {
  const files = new Map(original);
  const [settings, loop] = [files.get(MEMBER_CONFIG_FILE), files.get(LOOP_CONFIG_FILE)];
  if (!loop) throw new UserError(`team/${member}/ has no ralph.yml, so it cannot be copied.`);
  const config = parseMemberConfig(textOf(settings), `team/${member}/${MEMBER_CONFIG_FILE}`);
  if (config.role !== role)
    throw new UserError(
      `'${member}' has the role '${config.role}', not '${role}'. Name that role.`,
    );
  if (settings && config.paused)
    files.set(MEMBER_CONFIG_FILE, setYamlValue(settings, ['paused'], false));
  const robotSchema = z.object({ RObot: z.looseObject({ enabled: z.unknown() }).nullish() });
  const { RObot } = parseYaml(textOf(loop), robotSchema, `team/${member}/${LOOP_CONFIG_FILE}`);
  if (RObot?.enabled === true)
    files.set(LOOP_CONFIG_FILE, setYamlValue(loop, ['RObot', 'telegram', 'listen'], false));
  return files;
}
