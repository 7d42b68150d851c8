import { type FileEntry, textOf } from '../file-set.js';
import { setYamlValue } from '../set-yaml-value.js';
import { parseTeamConfig } from '../team-config.js';
import { TEAM_FORMAT } from '../team-format.js';

/** A botminter.yml with only its format changed. Undefined if it has today's already. */
export function inTodaysFormat(config: FileEntry | undefined): FileEntry | undefined {
  if (parseTeamConfig(textOf(config)).format === TEAM_FORMAT) return undefined;
  return setYamlValue(config, ['format'], TEAM_FORMAT);
}
