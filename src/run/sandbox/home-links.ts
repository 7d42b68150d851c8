import { existsSync } from 'node:fs';
import { lstat, readdir, readFile, rm, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import {
  ensureAgentFolder,
  isInside,
  isPlainPath,
  removeAll,
  writeAgentFile,
} from '../../support/agent-files.js';
import { CACHES } from './homes.js';

// What is shown of the real home keeps its path, where no tool looks, so a private home gets links
// to it. A mount would need a place in a folder that agents write.

/** Each link's place in a home, and its target. */
export type Links = [path: string, target: string][];

export const RUSTUP = '.rustup';

/** Links to what `read` and `write` name below the real home. */
export async function grantedLinks(
  real: string,
  { read, write }: { read: string[]; write: string[] },
): Promise<Links> {
  const shown = [...write];
  for (const path of read) {
    if (!CACHES.includes(relative(real, path))) shown.push(path);
    // A package manager must write there, so it gets only the settings.
    else shown.push(...(await entriesOf(path, { onlySettings: true })));
  }
  const below = shown.filter((path) => path !== real && isInside(real, path));
  return below.map((path) => [relative(real, path), path]);
}

/** Gives rustup a folder in which it can install a pinned version, and returns links to the machine's own. */
export async function rustupLinks(real: string, home: string, seeds: string[]): Promise<Links> {
  const path = join(RUSTUP, 'settings.toml');
  if (![home, ...seeds].some((each) => existsSync(join(each, path)))) {
    const settings = await readFile(join(real, 'settings.toml'), 'utf8').catch(() => '');
    const others = settings.replace(/^auto_self_update\b.*/m, '');
    if (settings) await writeAgentFile(home, path, `auto_self_update = "disable"\n${others}`);
  }
  const installed = await entriesOf(join(real, 'toolchains'));
  return installed.map((target) => [join(RUSTUP, relative(real, target)), target]);
}

/** Puts links into a home that no run is using. What it returns takes them away again. */
export async function placeLinks(home: string, links: Links): Promise<() => Promise<void>> {
  const outer = links.filter(([path]) => !links.some(([other]) => path.startsWith(`${other}/`)));
  for (const [path, target] of outer) {
    await ensureAgentFolder(home, dirname(path));
    await removeAll(join(home, path));
    await symlink(target, join(home, path));
  }
  return async () => {
    for (const [path] of outer) {
      const isThere = await isPlainPath(home, dirname(path)).catch(() => false);
      const found = isThere ? await lstat(join(home, path)).catch(() => undefined) : undefined;
      if (found?.isSymbolicLink()) await rm(join(home, path)).catch(() => undefined);
    }
  };
}

async function entriesOf(dir: string, { onlySettings = false } = {}): Promise<string[]> {
  const entries = await readdir(dir, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => !onlySettings || !(entry.isDirectory() || entry.name.startsWith('.')))
    .map(({ name }) => join(dir, name));
}
