import { join } from 'node:path';
import type { Job } from '../process/next.js';
import { codeFolder } from '../project/codebase.js';
import { homeOf } from '../run/sandbox/homes.js';
import { removeAll } from '../support/agent-files.js';
import type { Context, Sandbox } from '../support/context.js';
import { readEnvFiles } from '../support/env-files.js';
import type { TeamSync } from '../workspace/team-sync.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import type { JobStart } from './assignment.js';
import { OwnFolder } from './own-folder.js';

/** No other job has a folder with such a number. */
export const FIRST_STRANGERS_FOLDER = 1001;

/** Where a stranger's code runs. It starts empty, gets no `.env` file of the member's, and no file leaves it. */
export class StrangersFolder extends OwnFolder {
  private readonly sandbox: Sandbox;

  constructor(ctx: Context & { sandbox: Sandbox }, sync: TeamSync, number: number) {
    super(ctx, sync, number);
    this.sandbox = ctx.sandbox;
  }

  override async layOut(job: Job | undefined, head: string): Promise<JobStart> {
    const { dir, sandbox } = this;
    const homes = [dir, join(dir, codeFolder(job?.project ?? ''))].flatMap((folder) =>
      (['agent', 'setup', 'check'] as const).map((kind) => homeOf(sandbox, kind, folder)),
    );
    for (const path of [dir, ...homes]) await removeAll(path);
    const start = await super.layOut(job, head);
    for (const { path } of readEnvFiles(dir, [TEAM_REPO])) await removeAll(join(dir, path));
    return start;
  }

  override takeBackFiles(): Promise<void> {
    return Promise.resolve();
  }
}
