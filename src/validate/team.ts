import { join } from 'node:path';
import { processSchema } from '../process/process.js';
import type { Context } from '../support/context.js';
import { PROCESS_FILE, TEAM_CONFIG_FILE } from '../support/file-names.js';
import { exists, listFolders, readText } from '../support/files.js';
import type { Finding } from '../support/finding.js';
import { TEAM_TEMPLATE } from '../support/installation.js';
import { NAME, NAME_RULE } from '../support/names.js';
import { teamConfigSchema } from '../team/team-config.js';
import { listMembers } from '../team/team.js';
import { PROCESS_GUIDE, staleDiagramLine } from '../team/template/diagram.js';
import { OWN_ROLES } from '../team/template/roles.js';
import { fileFinding, checkYamlFile, orFinding, readIfValid } from './findings.js';
import { type CheckedMember, checkMember, hatsOf } from './member.js';
import { checkProcess } from './process.js';
import { checkRoles, teamSources } from './roles.js';
import { ruleProblems } from './rules.js';
import { scheduleProblems } from './schedules.js';

export interface CheckedTeam {
  findings: Finding[];
  members: Map<string, CheckedMember>;
}

/** A team's settings, members, own roles and process. */
export async function checkTeam(ctx: Context, dir: string): Promise<CheckedTeam> {
  const members = new Map<string, CheckedMember>();
  const { findings, roles } = await checkSettings(ctx, dir);
  for (const name of await listMembers({ dir })) {
    const folder = join(dir, 'team', name);
    const member = await checkMember(ctx, folder);
    members.set(name, member);
    findings.push(...member.findings);
    if (NAME.test(name)) continue;
    findings.push(fileFinding(folder, 'error', `This is not a valid member name. ${NAME_RULE}`));
  }
  const file = join(dir, PROCESS_FILE);
  if (!(await exists(file))) return { findings, members };
  // A config that cannot be read would make all of its hats look missing.
  const staff =
    roles && [...roles, ...members.values()].every(({ loop }) => loop)
      ? {
          members: Object.fromEntries([...members].map(([name, member]) => [name, hatsOf(member)])),
          roleHats: roles.flatMap(hatsOf),
        }
      : undefined;
  const ofProcess = await orFinding(file, () => checkProcess(file, staff));
  const isSound = ofProcess.every(({ severity }) => severity !== 'error');
  findings.push(...ofProcess, ...(isSound ? await checkDiagram(dir) : []));
  return { findings, members };
}

function checkDiagram(dir: string): Promise<Finding[]> {
  const file = join(dir, PROCESS_GUIDE);
  return orFinding(file, async () => {
    const process = await readText(join(dir, PROCESS_FILE));
    const line = await staleDiagramLine((await readText(file)) ?? '', process ?? '');
    const message = `This diagram is not that of ${PROCESS_FILE}. Commit, then run 'botminter upgrade' to redraw it.`;
    return line === undefined ? [] : [{ ...fileFinding(file, 'warning', message), line }];
  });
}

/** `roles` is absent where it cannot be told which there are. */
async function checkSettings(
  ctx: Context,
  dir: string,
): Promise<{ findings: Finding[]; roles: CheckedMember[] | undefined }> {
  const file = join(dir, TEAM_CONFIG_FILE);
  let roles: CheckedMember[] | undefined;
  const findings = await orFinding(file, async () => {
    const { value, findings: own, findingAt } = await checkYamlFile(file, teamConfigSchema);
    const process = await readIfValid(join(dir, PROCESS_FILE), processSchema);
    // A broken process is reported in its own turn.
    if (value && (process || !(await exists(join(dir, PROCESS_FILE))))) {
      for (const [path, message] of [
        ...scheduleProblems(value, process),
        ...ruleProblems(value, process),
      ])
        own.push(findingAt(path, 'error', `${path.join('.')}: ${message}`));
    }
    const profiles = await listFolders(join(dir, TEAM_TEMPLATE, 'profiles'));
    if (!value || profiles.length === 0) return own;
    if (!profiles.includes(value.profile)) {
      const message = `profile: there is no '${value.profile}'. Choose from: ${profiles.join(', ')}.`;
      return [...own, findingAt(['profile'], 'error', message)];
    }
    const folder = join(dir, OWN_ROLES);
    const checked = await checkRoles(ctx, teamSources(dir, value.profile), folder);
    roles = [...checked.values()];
    const ownRoles = await listFolders(folder);
    return [...own, ...ownRoles.flatMap((role) => checked.get(role)?.findings ?? [])];
  });
  return { findings, roles };
}
