import { join } from 'node:path';
import { BOARD_DIR } from '../board/files/board-file.js';
import type { Context } from '../support/context.js';
import { exists } from '../support/files.js';
import type { HomeClone } from '../support/git/home-clone.js';
import type { Settings } from './settings.js';
import { agentGit, statusIfSound } from './code/agent-git.js';
import { TEAM_REPO } from './workspace/workspace.js';

const BOARD_COPY_KEPT_MS = 60_000;

/**
 * A sync of the workspace, and how long it will do. Under a process a hat gets its issue in the
 * prompt, so on a busy board the copy in team-repo/ need not follow every move.
 */
export class LastSync {
  private readonly at: number;

  constructor(
    private readonly ctx: Context,
    private readonly clone: HomeClone,
    private readonly workspaceDir: string,
    private readonly head: string,
  ) {
    this.at = ctx.clock.now();
  }

  /** For a later head: if it is recent, only the board has changed, and no hat has left anything. */
  async willDoFor(head: string, { hasProcess }: Settings): Promise<boolean> {
    const { ctx, clone, workspaceDir } = this;
    if (head === this.head) return true;
    if (!hasProcess || Math.abs(ctx.clock.now() - this.at) >= BOARD_COPY_KEPT_MS) return false;
    if (await clone.objects.differOutside(BOARD_DIR, this.head, head)) return false;
    if (!(await exists(join(workspaceDir, TEAM_REPO, '.git')))) return false;
    return (await statusIfSound(agentGit(ctx, workspaceDir)))?.dirty.length === 0;
  }
}
