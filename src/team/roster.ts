import type { Roster } from '../board/files/issue-index.js';
import { processSchema } from '../process/process.js';
import { SCANNER } from '../process/step.js';
import { MEMBER_CONFIG_FILE, PROCESS_FILE } from '../support/file-names.js';
import type { GitObjects, TreeFile } from '../support/git/objects.js';
import { checkYaml } from '../support/yaml.js';
import { memberConfigSchema } from './member-config.js';

const FOLDER = /^(?:team|roles)\/([^/]+)\/(.+)$/;

/** The team's members and roles. A config is read again only when it has changed. */
export function teamRoster(objects: GitObjects): Roster {
  let rolesByBlob = new Map<string, string[]>();
  return {
    paths: ['team', 'roles', PROCESS_FILE],
    async names(files) {
      const configs = files.filter(isConfig);
      const unread = configs.filter(({ blob }) => !rolesByBlob.has(blob));
      const texts = await objects.readTexts(unread.map(({ blob }) => blob));
      unread.forEach(({ path, blob }, index) => rolesByBlob.set(blob, rolesIn(path, texts[index])));
      rolesByBlob = new Map(configs.map(({ blob }) => [blob, rolesByBlob.get(blob) ?? []]));
      const folders = files.flatMap(({ path }) => FOLDER.exec(path)?.[1] ?? []);
      const names = [SCANNER.role, ...folders, ...[...rolesByBlob.values()].flat()];
      return new Set(names.map((name) => name.toLowerCase()));
    },
  };
}

function isConfig({ path }: TreeFile): boolean {
  return path === PROCESS_FILE || FOLDER.exec(path)?.[2] === MEMBER_CONFIG_FILE;
}

function rolesIn(path: string, text = ''): string[] {
  if (path === PROCESS_FILE)
    return Object.keys(checkYaml(text, processSchema, path).value?.roles ?? {});
  const role = checkYaml(text, memberConfigSchema, path).value?.role;
  return role === undefined ? [] : [role];
}
