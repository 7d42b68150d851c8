import * as fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { AgentFile } from '../loop/tools/agent-file.js';
import { MERGED_FILES } from '../loop/tools/merge-agent-files.js';
import { AGENT_FOLDER, STATE_FOLDER } from '../run/state-files.js';
import type { Context } from '../support/context.js';
import { isEnvFile } from '../support/env-files.js';
import { UserError } from '../support/errors.js';
import { isFolder, unlessMissing } from '../support/files.js';
import { ownSecretsIn } from '../support/mask.js';
import { own } from '../support/own.js';
import { StateFile } from '../support/state-file.js';
import { oneLine } from '../support/text.js';
import { CODE_FOLDER } from '../project/codebase.js';
import { maySurface } from '../workspace/surfaced-files.js';
import { SetAside } from '../workspace/set-aside.js';
import { blockedParent, readManifest } from '../workspace/surface.js';
import { learnWorkspace } from '../workspace/unfit.js';
import { TEAM_REPO } from '../workspace/workspace.js';

/** Of `.ralph/`, only these are the agents' own. ralph writes the two files anew in each run. */
const AGENTS_OWN = /^\.ralph\/(?!agent\/(summary|handoff)\.md$)(agent|specs|tasks)(\/|$)/;
const LAID_OUT_APART = [CODE_FOLDER, TEAM_REPO];
/** Settings from which CI, or a person's tools, would run commands once they are in the workspace. */
const SETTINGS =
  /^(\.(?!ralph\/)|(jenkinsfile|justfile|opencode\.jsonc?|appveyor\.yml|\w+-pipelines\.yml)$)/i;

const copiedSchema = z.object({
  /** The stamp of each file, by path. */
  stamps: z.array(z.tuple([z.string(), z.string()])),
  /** The text of those that are merged. */
  texts: z.record(z.string(), z.string()),
});

interface FileInfo {
  kind: 'folder' | 'file' | 'other';
  /** Changes when the file does. */
  stamp: string;
  mtime: Date;
}

/** The member's own files, memories and tasks, on their way into a job's folder and back. */
export class MemberFiles {
  private readonly copied: StateFile<z.infer<typeof copiedSchema>>;

  constructor(
    private readonly ctx: Context,
    private readonly place: { workspace: string; dir: string; state: string },
  ) {
    this.copied = new StateFile(join(place.state, 'copied.json'), copiedSchema);
  }

  /** Makes the folder hold what the workspace does, and nothing that an earlier job left. */
  async copyIn(): Promise<void> {
    const { workspace, dir } = this.place;
    learnWorkspace(workspace);
    const wanted = await listTree(workspace, isCarried);
    for (const path of [...wanted.keys()].filter(isEnvFile)) {
      if (await this.holdsKey(path)) wanted.delete(path);
    }
    const present = await listTree(dir, (path) => !LAID_OUT_APART.includes(path), wanted);
    for (const [path, { stamp }] of present) {
      if (wanted.get(path)?.stamp === stamp) continue;
      await fs.rm(join(dir, path), { recursive: true, force: true });
    }
    for (const [path, entry] of wanted) {
      if (present.get(path)?.stamp !== entry.stamp) await copy(workspace, dir, path, entry);
    }
    await fs.mkdir(join(dir, STATE_FOLDER), { recursive: true });
    const texts: Record<string, string> = {};
    for (const name of Object.keys(MERGED_FILES)) texts[name] = await textOf(dir, name);
    this.copied.write({ stamps: [...wanted].map(([path, { stamp }]) => [path, stamp]), texts });
  }

  /** Brings back what the job has made, changed or deleted. True if that was more than its memories. */
  async copyBack(): Promise<boolean> {
    const { workspace, dir } = this.place;
    const copied = await this.copied.read();
    if (!copied || !(await isFolder(dir))) return false;
    const before = new Map(copied.stamps);
    const now = await listTree(dir, isCarried);
    const changed = [...now].filter(
      ([path, { kind, stamp }]) => kind !== 'folder' && before.get(path) !== stamp,
    );
    const surfaced = readManifest(workspace);
    const aside = new SetAside(this.ctx, workspace);
    for (const [path, entry] of changed) {
      const name = dirname(path) === AGENT_FOLDER ? basename(path) : '';
      if (entry.kind !== 'file') this.warn(path, 'is no plain file, so it is not kept');
      else if (await this.merge(name, copied.texts[name])) continue;
      else if (surfaced.has(path)) await this.setAside(aside, path, "is the team's");
      else if (this.isGuarded(path)) await this.setAside(aside, path, 'could run commands');
      else if (await this.isUntouched(path, before)) await copy(dir, workspace, path, entry);
      else if (!(await this.isSame(path)))
        await this.setAside(aside, path, 'has changed meanwhile');
    }
    // Where files of the team are gone too, the folder was wiped, and no single file was meant.
    const isWiped = [...surfaced.keys()].some((path) => before.has(path) && !now.has(path));
    const deleted = [...before.keys()].filter(
      (path) => !isWiped && !now.has(path) && maySurface(path) && before.get(path) !== 'folder',
    );
    for (const path of deleted) {
      if (this.isGuarded(path)) continue;
      if (await this.isUntouched(path, before)) await fs.rm(join(workspace, path), { force: true });
    }
    this.copied.remove();
    return deleted.length > 0 || changed.some(([path]) => maySurface(path));
  }

  private isGuarded(path: string): boolean {
    return this.ctx.sandbox !== undefined && SETTINGS.test(path);
  }

  /** A confined agent is to have none of the member's own keys and tokens. */
  private async holdsKey(path: string): Promise<boolean> {
    if (!this.ctx.sandbox) return false;
    const bytes = await fs.readFile(join(this.place.workspace, path)).catch(() => undefined);
    const name = bytes && ownSecretsIn(this.ctx.env, bytes)[0]?.name;
    if (name)
      this.ctx.report.warn(
        `Hats do not get the workspace's ${path}, as it holds the value of ${name}.`,
      );
    return name !== undefined;
  }

  /** Memories, tasks and the scratchpad take the changes of every job. False for any other file. */
  private async merge(name: string, base: string | undefined): Promise<boolean> {
    const merge = own(MERGED_FILES, name);
    if (!merge || base === undefined) return false;
    try {
      const ours = await new AgentFile(this.place.dir, name).read();
      await new AgentFile(this.place.workspace, name).update((theirs) => ({
        text: theirs === base ? ours : merge({ base, ours, theirs }),
        result: undefined,
      }));
      return true;
    } catch (error) {
      if (error instanceof UserError) return false;
      throw error;
    }
  }

  /** Whether the workspace still has at this path what the job was given. */
  private async isUntouched(path: string, before: Map<string, string>): Promise<boolean> {
    const { workspace } = this.place;
    if (await blockedParent(workspace, path)) return false;
    return (await entryAt(join(workspace, path)))?.stamp === before.get(path);
  }

  private async isSame(path: string): Promise<boolean> {
    const [ours, theirs] = await Promise.all(
      [this.place.dir, this.place.workspace].map((root) =>
        fs.readFile(join(root, path)).catch(() => undefined),
      ),
    );
    return ours !== undefined && theirs !== undefined && ours.equals(theirs);
  }

  private async setAside(aside: SetAside, path: string, why: string): Promise<void> {
    const place = await aside.copy(join(this.place.dir, path), path);
    this.warn(path, `${why} in the workspace, so the hat's version is now ${oneLine(place)}`);
  }

  private warn(path: string, what: string): void {
    this.ctx.report.warn(`A hat wrote ${oneLine(path)}. That ${what}.`);
  }
}

function isCarried(path: string): boolean {
  return maySurface(path) || path === STATE_FOLDER || AGENTS_OWN.test(path);
}

/** Parents first. No link is followed. With `known`, only the folders in that are entered. */
async function listTree(
  root: string,
  isWanted: (path: string) => boolean,
  known?: Map<string, FileInfo>,
): Promise<Map<string, FileInfo>> {
  const entries = new Map<string, FileInfo>();
  const folders = [''];
  for (const folder of folders) {
    for (const name of (await unlessMissing(fs.readdir(join(root, folder)))) ?? []) {
      const path = join(folder, name);
      const entry = isWanted(path) ? await entryAt(join(root, path)) : undefined;
      if (!entry) continue;
      entries.set(path, entry);
      const isEntered = !known || known.get(path)?.kind === 'folder';
      if (entry.kind === 'folder' && isEntered) folders.push(path);
    }
  }
  return entries;
}

async function entryAt(path: string): Promise<FileInfo | undefined> {
  const found = await unlessMissing(fs.lstat(path));
  if (!found) return undefined;
  const { size, mtime, mode } = found;
  if (found.isDirectory()) return { kind: 'folder', stamp: 'folder', mtime };
  if (found.isFile()) return { kind: 'file', stamp: `${size} ${mtime.getTime()} ${mode}`, mtime };
  const stamp = found.isSymbolicLink() ? `link ${await fs.readlink(path)}` : 'special';
  return { kind: 'other', stamp, mtime };
}

/** The copy has the stamp of the original. */
async function copy(from: string, to: string, path: string, entry: FileInfo): Promise<void> {
  const [source, target] = [join(from, path), join(to, path)];
  await fs.mkdir(entry.kind === 'folder' ? target : dirname(target), { recursive: true });
  if (entry.stamp.startsWith('link ')) await fs.symlink(await fs.readlink(source), target);
  if (entry.kind !== 'file') return;
  await fs.rm(target, { force: true });
  await fs.copyFile(source, target, fs.constants.COPYFILE_FICLONE);
  await fs.utimes(target, entry.mtime, entry.mtime);
}

/** A file that is unfit for a prompt is unfit for a merge too. */
function textOf(dir: string, name: string): Promise<string> {
  return new AgentFile(dir, name).read().catch((error: unknown) => {
    if (error instanceof UserError) return '';
    throw error;
  });
}
