import * as z from 'zod';
import { BOARD_DIR } from '../board/files/board-file.js';
import { parseProcess, type Process } from '../process/process.js';
import { UserError } from '../support/errors.js';
import {
  LOOP_CONFIG_FILE,
  MEMBER_CONFIG_FILE,
  PROCESS_FILE,
  TEAM_CONFIG_FILE,
} from '../support/file-names.js';
import type { HomeClone } from '../support/git/home-clone.js';
import { checkYaml } from '../support/yaml.js';
import { type MemberConfig, memberConfigSchema, parseMemberConfig } from './member-config.js';
import { parseTeamConfig, type TeamConfig } from './team-config.js';
import { NewerTeamError, TEAM_FORMAT } from './team-format.js';

const VERSIONS_TO_TRY = 20;

const newerSchema = z.object({ format: z.int().gt(TEAM_FORMAT) });

/** What the team's home says at one commit. An agent can edit its folder, but not this. */
export interface TeamState {
  head: string;
  teamConfig: TeamConfig;
  process: Process | undefined;
  /** Undefined if no member was asked for, or the team has none of that name. */
  memberConfig: MemberConfig | undefined;
  /** The files that are broken, and whose last good version is in force. */
  problems: Problem[];
}

interface Problem {
  file: string;
  message: string;
}

/** A file as it was last read. */
interface Version {
  text: string | undefined;
  value: unknown;
  problem?: Problem;
}

/** Reads a team's state, and only what has changed. A part stays the same object until it does. */
export class TeamReader {
  private last: TeamState | undefined;
  private readonly versions = new Map<string, Version>();

  constructor(
    private readonly clone: HomeClone,
    private readonly member?: string,
  ) {}

  /** Throws for a broken file that has no good version, and for a team of a newer format. */
  async read(head: string): Promise<TeamState> {
    const { clone, last, member = '' } = this;
    if (last && !(await clone.objects.differOutside(BOARD_DIR, last.head, head))) {
      return (this.last = { ...last, head });
    }
    const [memberFile, loopFile] = [MEMBER_CONFIG_FILE, LOOP_CONFIG_FILE].map(
      (file) => `team/${member}/${file}`,
    ) as [string, string];
    const paths = [TEAM_CONFIG_FILE, PROCESS_FILE, ...(member ? [memberFile, loopFile] : [])];
    const [team, process, own, loop] = await clone.objects.readTexts(
      paths.map((path) => `${head}:${path}`),
    );
    const problems: Problem[] = [];
    const parsed = <T>(file: string, text: string | undefined, parse: Parse<T>): Promise<T> =>
      this.orLastGood({ head, file, text, parse }, problems);
    return (this.last = {
      head,
      teamConfig: await parsed(TEAM_CONFIG_FILE, team, (text) => this.teamConfigOf(text)),
      process:
        process === undefined
          ? undefined
          : await parsed(PROCESS_FILE, process, (text) => parseProcess(text ?? '')),
      memberConfig:
        (own ?? loop) === undefined
          ? undefined
          : await parsed(memberFile, own, (text) => memberConfigOf(member, text)),
      problems,
    });
  }

  private async orLastGood<T>(reading: Reading<T>, problems: Problem[]): Promise<T> {
    const { file, text, parse } = reading;
    let version = this.versions.get(file);
    if (!version || version.text !== text) {
      const parsed = tryParse(parse, text);
      if (parsed instanceof UserError) {
        const isNewer = file === TEAM_CONFIG_FILE && checkYaml(text ?? '', newerSchema, file).value;
        if (isNewer) throw new NewerTeamError();
        const value = (await this.lastGood(reading)) ?? version?.value;
        if (value === undefined) throw parsed;
        // The broken edit may have been meant to take a rule back.
        const kept = file === TEAM_CONFIG_FILE ? { ...value, auto_approve: {} } : value;
        version = { text, value: kept, problem: { file, message: parsed.message } };
      } else version = { text, value: parsed };
      this.versions.set(file, version);
    }
    if (version.problem) problems.push(version.problem);
    return version.value as T;
  }

  /** Taken from the history, so that all members and commands agree, however late they start. */
  private async lastGood<T>({ head, file, parse }: Reading<T>): Promise<T | undefined> {
    const listing = await this.clone.git.run(['rev-list', `-${VERSIONS_TO_TRY}`, head, '--', file]);
    const commits = listing.split('\n').filter(Boolean);
    for (const text of await this.clone.objects.readTexts(
      commits.map((commit) => `${commit}:${file}`),
    )) {
      const parsed = tryParse(parse, text);
      if (!(parsed instanceof UserError)) return parsed;
    }
    return undefined;
  }

  private teamConfigOf(text: string | undefined): TeamConfig {
    if (text !== undefined) return parseTeamConfig(text);
    throw new UserError(
      `The team's home has no ${TEAM_CONFIG_FILE} on '${this.clone.home.branch}'. Commit and push it.`,
    );
  }
}

type Parse<T> = (text: string | undefined) => T;

interface Reading<T> {
  head: string;
  file: string;
  text: string | undefined;
  parse: Parse<T>;
}

function tryParse<T>(parse: Parse<T>, text: string | undefined): T | UserError {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

/** What to warn of. */
export function problemLines({ problems }: Pick<TeamState, 'problems'>): string[] {
  return problems.map(({ message }) => `${message} Going on with the last good version.`);
}

/** A member that was made by hand may have no member.yml. It gets the defaults. */
export function memberConfigOf(member: string, text: string | undefined): MemberConfig {
  return parseMemberConfig(
    text ?? JSON.stringify({ role: member }),
    `team/${member}/${MEMBER_CONFIG_FILE}`,
  );
}

/** How many jobs the members that are not paused may have at once. */
export async function slotsAt(clone: HomeClone, head: string): Promise<number> {
  const names = await membersAt(clone, head);
  const texts = await clone.objects.readTexts(
    names.map((name) => `${head}:team/${name}/${MEMBER_CONFIG_FILE}`),
  );
  return texts.reduce((sum: number, text = '') => {
    // A member whose file is missing or broken may be running all the same.
    const { value } = checkYaml(text, memberConfigSchema, MEMBER_CONFIG_FILE);
    return sum + (value?.paused ? 0 : (value?.slots ?? 1));
  }, 0);
}

export async function membersAt({ git }: HomeClone, head: string): Promise<string[]> {
  const folders = await git.run(['ls-tree', '-d', '-z', '--name-only', head, 'team/']);
  return folders.split('\0').flatMap((folder) => /^team\/([^.].*)$/.exec(folder)?.[1] ?? []);
}
