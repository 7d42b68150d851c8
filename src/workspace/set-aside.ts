import { copyFile, mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { utcStamp } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { oneLine } from '../support/text.js';

export const SET_ASIDE = 'set-aside';

/** Where one sync puts the work that is in its way. The folder is made on first use. */
export class SetAside {
  private folder: Promise<string> | undefined;

  constructor(
    private readonly ctx: Context,
    private readonly workspaceDir: string,
  ) {}

  /** Unique in the workspace, and fit for a branch. */
  async name(): Promise<string> {
    return `${SET_ASIDE}/${basename(await this.open())}`;
  }

  /** `path` is relative to the workspace. */
  async move(path: string): Promise<void> {
    const target = join(await this.open(), path);
    await mkdir(dirname(target), { recursive: true });
    await rename(join(this.workspaceDir, path), target);
    const now = oneLine(relative(this.workspaceDir, target));
    this.ctx.report.warn(`The workspace's ${oneLine(path)} was not the team's. It is now ${now}.`);
  }

  /** Keeps a copy of a file from elsewhere as `path`. Returns where it is, from the workspace. */
  async copy(source: string, path: string): Promise<string> {
    const target = join(await this.open(), path);
    await mkdir(dirname(target), { recursive: true });
    await copyFile(source, target);
    return relative(this.workspaceDir, target);
  }

  async write(name: string, content: Buffer): Promise<void> {
    await writeFile(join(await this.open(), name), content);
  }

  private open(): Promise<string> {
    const parent = join(this.workspaceDir, SET_ASIDE);
    const stamp = utcStamp(this.ctx.clock.now()).replace(/[-:]/g, '');
    return (this.folder ??= mkdir(parent, { recursive: true }).then(() =>
      mkdtemp(join(parent, `${stamp}-`)),
    ));
  }
}
