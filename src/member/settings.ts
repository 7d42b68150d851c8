import {
  LOOP_CONFIG_FILE,
  MEMBER_CONFIG_FILE,
  PROCESS_FILE,
  TEAM_CONFIG_FILE,
} from '../support/file-names.js';
import type { HomeClone } from '../support/git/home-clone.js';
import { decodeText } from '../support/text.js';
import { type MemberConfig, parseMemberConfig } from '../team/member-config.js';
import { parseTeamConfig, type TeamConfig } from '../team/team-config.js';

/** What the home says of a member. An agent can edit its workspace, but not this. */
export interface Settings {
  teamConfig: TeamConfig;
  memberConfig: MemberConfig;
  hasProcess: boolean;
}

/** Undefined if the team has no such member at that commit. */
export async function readSettings(
  clone: HomeClone,
  head: string,
  member: string,
): Promise<Settings | undefined> {
  const memberFile = `team/${member}/${MEMBER_CONFIG_FILE}`;
  const paths = [TEAM_CONFIG_FILE, memberFile, `team/${member}/${LOOP_CONFIG_FILE}`, PROCESS_FILE];
  const files = await clone.objects.readAll(paths.map((path) => `${head}:${path}`));
  const [team = '', own, loop, process] = files.map((bytes) => bytes && decodeText(bytes));
  if (own === undefined && loop === undefined) return undefined;
  return {
    teamConfig: parseTeamConfig(team),
    memberConfig: memberConfigOf(member, own),
    hasProcess: process !== undefined,
  };
}

/** A member that was made by hand may have no member.yml. It gets the defaults. */
export function memberConfigOf(member: string, text: string | undefined): MemberConfig {
  return parseMemberConfig(
    text ?? JSON.stringify({ role: member }),
    `team/${member}/${MEMBER_CONFIG_FILE}`,
  );
}

export async function membersAt({ git }: HomeClone, head: string): Promise<string[]> {
  const folders = await git.run(['ls-tree', '-d', '-z', '--name-only', head, 'team/']);
  return folders.split('\0').flatMap((folder) => /^team\/([^.].*)$/.exec(folder)?.[1] ?? []);
}
