import { basename } from 'node:path';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { exists, userPath } from '../../support/files.js';
import { checkName } from '../../support/names.js';
import { oneLine } from '../../support/text.js';
import {
  below,
  type FileSet,
  filterPaths,
  isSameFile,
  isWithin,
  LINK,
  overlay,
  placedIn,
  readFolder,
  textFile,
} from '../file-set.js';
import { OWN_MARKER, PROFILE_FILE, profileNames } from './profile.js';

const SIGNS_OF_A_PROFILE = [PROFILE_FILE, 'members', 'PROCESS.md'];

interface ChosenProfile {
  name: string;
  /** The skeletons, with the profile among them if it is the user's own. */
  skeletons: FileSet;
}

/** `choice` is the name of a shipped profile, or the path of a user's own. */
export async function chooseProfile(ctx: Context, choice: string): Promise<ChosenProfile> {
  const skeletons = readFolder(ctx.tool.skeletons);
  const shipped = profileNames(skeletons);
  const dir = userPath(ctx, choice);
  if (shipped.includes(choice)) return { name: choice, skeletons };
  const signs = await Promise.all(SIGNS_OF_A_PROFILE.map((name) => exists(`${dir}/${name}`)));
  if (choice === '' || !signs.includes(true)) {
    if (!choice.includes('/')) return { name: choice, skeletons };
    throw new UserError(
      `Profile '${oneLine(choice)}' not found: no folder with a ${PROFILE_FILE} is there. Available profiles: ${shipped.join(', ')}`,
    );
  }

  const name = basename(dir);
  checkName(name, 'profile');
  const files = readFolder(dir);
  refuseLinks(dir, files);
  if (!shipped.includes(name)) {
    files.set(OWN_MARKER, textFile(''));
    return { name, skeletons: overlay(skeletons, placedIn(`profiles/${name}`, files)) };
  }
  const twin = below(skeletons, `profiles/${name}`);
  if (
    [...overlay(twin, files).keys()].every((path) => isSameFile(twin.get(path), files.get(path)))
  ) {
    return { name, skeletons };
  }
  throw new UserError(`${dir} has the name of a shipped profile. Rename that folder.`);
}

/** A release's skeletons, with the user's own profiles carried over from a team's template. */
export function keepOwnProfiles(release: FileSet, template: FileSet): FileSet {
  const folders = profileNames(template)
    .map((name) => `profiles/${name}`)
    .filter((folder) => template.has(`${folder}/${OWN_MARKER}`));
  const isOwn = (path: string): boolean => folders.some((folder) => isWithin(path, folder));
  return overlay(
    filterPaths(release, (path) => !isOwn(path)),
    filterPaths(template, isOwn),
  );
}

function refuseLinks(dir: string, files: FileSet): void {
  const [path] = [...files].find(([, { mode }]) => mode === LINK) ?? [];
  if (path === undefined) return;
  throw new UserError(
    `${dir}/${path} is a link, and a team repo must stand alone. Put the file itself there.`,
  );
}
