import * as z from 'zod';
import { UserError } from '../../support/errors.js';
import { PROCESS_FILE } from '../../support/file-names.js';
import { NAME, NAME_RULE } from '../../support/names.js';
import { oneLine } from '../../support/text.js';
import { parseYaml } from '../../support/yaml.js';
import { mayBeBlank } from '../blank.js';
import {
  below,
  type FileEntry,
  type FileSet,
  filterPaths,
  foldersOf,
  isWithin,
  overlay,
  textOf,
} from '../file-set.js';
import { setYamlValue } from '../set-yaml-value.js';

export const PROFILE_FILE = 'profile.yml';

/** Tells `upgrade` that a profile in .team-template/ came from a user and not from a release. */
export const OWN_MARKER = '.own-profile';

export const profileSchema = z.strictObject({
  description: mayBeBlank(z.string().default('')).describe('One line for `botminter profiles`.'),
  extends: z
    .string()
    .regex(NAME, NAME_RULE)
    .optional()
    .describe('A shipped profile whose files this one starts from.'),
  omit: mayBeBlank(z.array(z.string()).default([])).describe(
    'Files and folders of that profile to leave out, such as members/generalist.',
  ),
});

const mapping = z.record(z.string(), z.unknown());

/** A profile with those that it extends laid under it. */
export interface Profile {
  name: string;
  description: string;
  extends: string | undefined;
  files: FileSet;
}

/** `skeletons` is the content of skeletons/, or of a team's copy of it. */
export function profileNames(skeletons: FileSet): string[] {
  return foldersOf(below(skeletons, 'profiles'));
}

export function resolveProfile(
  skeletons: FileSet,
  name: string,
  extendedBy: string[] = [],
): Profile {
  const own = below(skeletons, `profiles/${name}`);
  if (own.size === 0) throw notFound(skeletons, name, extendedBy.at(-1));
  const file = `${name}/${PROFILE_FILE}`;
  const settings = parseYaml(textOf(own.get(PROFILE_FILE)), profileSchema.nullable(), file);
  own.delete(PROFILE_FILE);
  own.delete(OWN_MARKER);
  const profile = { name, description: settings?.description ?? '', extends: settings?.extends };
  if (!settings?.extends) return { ...profile, files: own };

  const lineage = [...extendedBy, name];
  if (lineage.includes(settings.extends)) {
    throw new UserError(`${file}: '${name}' ends up extending itself. Change its 'extends'.`);
  }
  const parent = resolveProfile(skeletons, settings.extends, lineage);
  const omitted = settings.omit.map((path) => path.replace(/^\.\/|\/+$/g, ''));
  const inherited = filterPaths(parent.files, (path) => !omitted.some((o) => isWithin(path, o)));
  const files = overlay(inherited, own);
  const process = inherited.get(PROCESS_FILE);
  if (process && own.has(PROCESS_FILE)) {
    const changes = parseYaml(
      textOf(own.get(PROCESS_FILE)),
      mapping.nullable(),
      `${name}/${PROCESS_FILE}`,
    );
    files.set(PROCESS_FILE, mergedInto(process, changes ?? {}));
  }
  return { ...profile, files };
}

/** Maps merge key by key and anything else is replaced, so the parent's comments stay. */
function mergedInto(
  file: FileEntry,
  changes: Record<string, unknown>,
  at: string[] = [],
): FileEntry {
  return Object.entries(changes).reduce((merged, [key, value]) => {
    const inner = mapping.safeParse(value).data;
    return inner && Object.keys(inner).length > 0
      ? mergedInto(merged, inner, [...at, key])
      : setYamlValue(merged, [...at, key], value);
  }, file);
}

function notFound(skeletons: FileSet, typed: string, extendedBy: string | undefined): UserError {
  const name = oneLine(typed);
  const cause = extendedBy
    ? `${extendedBy}/${PROFILE_FILE} extends '${name}', which is not a profile.`
    : `Profile '${name}' not found at skeletons/profiles/${name}/`;
  return new UserError(`${cause} Available profiles: ${profileNames(skeletons).join(', ')}`);
}
