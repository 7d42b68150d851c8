import { dirname, join } from 'node:path';
import type { Context } from '../../support/context.js';
import {
  actionAddress,
  PUBLISHED_ACTION,
  SOURCE_FILE,
  PINNED_TOOL,
  TEAM_TEMPLATE,
  VERSION,
} from '../../support/installation.js';
import {
  below,
  type FileSet,
  filterPaths,
  isWithin,
  KEEP_FILE,
  overlay,
  placedIn,
  readEntry,
  readFolder,
  textFile,
} from '../file-set.js';
import { withDiagramSlot } from './diagram.js';
import type { Profile } from './profile.js';

export const PINNED_VERSION_FILE = `${PINNED_TOOL}/VERSION`;

/** The files that a team starts with and is free to edit: the profile laid over the skeleton. */
export function renderTeam(skeletons: FileSet, profile: Profile): FileSet {
  const fromProfile = filterPaths(profile.files, (path) => !isWithin(path, 'members'));
  const files = overlay(below(skeletons, 'team-repo'), fromProfile);
  const filled = new Set([...fromProfile.keys()].filter((path) => !isKeepFile(path)).map(dirname));
  return withDiagramSlot(
    filterPaths(files, (path) => !isKeepFile(path) || !filled.has(dirname(path))),
  );
}

/** What makes a team repo stand alone: its copies of the skeletons and of the running tool. */
export async function pinnedFiles(ctx: Context, skeletons: FileSet): Promise<FileSet> {
  const { tool } = ctx;
  const dist = readFolder(join(tool.root, 'dist'));
  const action = readEntry(join(tool.root, 'action.yml'));
  const files = overlay(placedIn(TEAM_TEMPLATE, skeletons), placedIn(`${PINNED_TOOL}/dist`, dist));
  if (action) files.set(`${PINNED_TOOL}/action.yml`, action);
  const source = await actionAddress(ctx);
  if (source !== PUBLISHED_ACTION)
    files.set(`${PINNED_TOOL}/${SOURCE_FILE}`, textFile(`${source}\n`));
  return files.set(PINNED_VERSION_FILE, textFile(`${VERSION}\n`));
}

export function isPinned(path: string): boolean {
  return isWithin(path, TEAM_TEMPLATE) || isWithin(path, PINNED_TOOL);
}

/** The folders of a new project. */
export function projectFiles(name: string): FileSet {
  return new Map(
    ['knowledge', 'invariants'].map((kind) => [
      `projects/${name}/${kind}/${KEEP_FILE}`,
      textFile(''),
    ]),
  );
}

function isKeepFile(path: string): boolean {
  return path.endsWith(`/${KEEP_FILE}`);
}
