import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { exists, userPath } from '../support/files.js';
import { checkName, NAME } from '../support/names.js';
import { changeTeam, type PushOptions, type TeamChange } from './change/change-team.js';
import { below, type FileEntry, filterPaths, foldersOf, textFile, textOf } from './file-set.js';
import { setYamlValue } from './set-yaml-value.js';
import { parseTeamConfig } from './team-config.js';
import { isLocalPath, type Team } from './team.js';
import { projectFiles } from './template/team-files.js';

const MAX_URL_LENGTH = 4096;

interface NewProject extends PushOptions {
  name: string;
  url?: string | undefined;
  setup?: string[] | undefined;
  checks?: string[] | undefined;
}

/** Also gives its URL to a project that has none yet, and new commands to any. */
export async function addProject(
  ctx: Context,
  team: Team,
  { name, url: typed, setup, checks, push }: NewProject,
): Promise<TeamChange> {
  checkName(name, 'project');
  const url = typed === undefined ? undefined : checkedUrl(ctx, typed);
  const folder = `projects/${name}`;
  const change = await changeTeam(ctx, team, {
    push,
    plan: async (base) => {
      const present = await base.read(TEAM_CONFIG_FILE, folder);
      const file = present.get(TEAM_CONFIG_FILE);
      // Names that differ only in case are one folder on macOS.
      const [twin, known] =
        Object.entries(parseTeamConfig(textOf(file)).projects).find(
          ([other]) => other.toLowerCase() === name.toLowerCase(),
        ) ?? [];
      const isConnected = url !== undefined && known?.url === undefined;
      const hasCommands = (setup ?? checks) !== undefined && [undefined, known?.url].includes(url);
      if (known && (twin !== name || !(isConnected || hasCommands))) {
        throw new UserError(
          `Project '${twin ?? name}' already exists. Edit ${TEAM_CONFIG_FILE} to change it.`,
        );
      }
      const values = Object.entries({ url, setup, checks }).filter(([, value]) => value);
      const config = known
        ? values.reduce<FileEntry>(
            (text, [key, value]) => setYamlValue(text, ['projects', name, key], value),
            file ?? textFile(''),
          )
        : setYamlValue(file, ['projects', name], Object.fromEntries(values));
      const kinds = foldersOf(below(present, folder));
      const missing = filterPaths(
        projectFiles(name),
        (path) => !kinds.includes(path.split('/')[2] ?? ''),
      );
      return {
        subject: `${known ? (isConnected ? 'Connect' : 'Change') : 'Add'} project: ${name}`,
        edits: missing.set(TEAM_CONFIG_FILE, config),
        message: !known
          ? `Added project '${name}' at ${folder}/`
          : isConnected
            ? `Connected project '${name}' to its code`
            : `Set the commands of project '${name}'`,
      };
    },
  });
  if (url !== undefined && isLocalPath(url) && !(await exists(url))) {
    ctx.report.warn(
      `Nothing is at ${url} yet. If you meant a repo on a server, put its whole URL in ${TEAM_CONFIG_FILE}.`,
    );
  }
  return change;
}

/** The last part of a repo's address. */
export function projectNameIn(url: string): string {
  const name = /([^/:]{0,100}?)(?:\/?\.git)?\/*$/.exec(url.trim())?.[1] ?? '';
  if (NAME.test(name)) return name;
  throw new UserError("That URL does not end in a usable name. Give the project's name too.");
}

/** Members clone from other folders, so a path is made absolute. */
export function checkedUrl(ctx: Context, typed: string): string {
  const url = typed.trim();
  if (url === '' || url.length > MAX_URL_LENGTH || /^-|^\w+::|\p{Cc}/u.test(url)) {
    throw new UserError(
      'That is not the address of a git repo. Give an https or ssh URL, or a path.',
    );
  }
  if (/^(https?:\/\/[^/]*|\w+:\/\/[^/]*:[^/]*)@/i.test(url)) {
    throw new UserError('That URL holds a credential, which would be committed. Leave it out.');
  }
  return isLocalPath(url) ? userPath(ctx, url) : url;
}
