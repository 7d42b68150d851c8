import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { LoopConfig } from '../loop/config/schema.js';
import { loadLoopConfig, type LoadedConfig } from '../loop/config/load.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { LOOP_CONFIG_FILE } from '../support/file-names.js';
import { HomeClone } from '../support/git/home-clone.js';
import { LastSync } from './last-sync.js';
import { SCANNER_TOPICS } from './scanner.js';
import { readSettings, type Settings } from './settings.js';
import { syncWorkspace } from './workspace/sync.js';
import type { Workspace } from './workspace/workspace.js';

/**
 * Keeps a workspace, and what a member knows of its config, up with the home. `settings` and
 * `config` stay the same objects until they really change; a broken file leaves the last good one.
 */
export class TeamSync {
  isRemoved = false;
  private complaints = new Set<string>();

  private constructor(
    private readonly ctx: Context,
    readonly workspace: Workspace,
    readonly clone: HomeClone,
    private known: { head: string; settings: Settings; config: LoopConfig },
    private lastSync: LastSync | undefined,
  ) {}

  /** `synced` is the commit that the workspace has, if the caller knows it. */
  static async start(
    ctx: Context,
    workspace: Workspace,
    { synced, sync = true }: { synced?: string; sync?: boolean } = {},
  ): Promise<TeamSync> {
    const clone = await HomeClone.open(ctx, workspace);
    const head = await clone.refresh();
    const settings = await readSettings(clone, head, workspace.member);
    if (!settings) {
      throw new UserError(
        `The team's home has no member '${workspace.member}'. Add it, and push that commit.`,
      );
    }
    if (sync && head !== synced) await syncWorkspace(ctx, workspace, { clone, head });
    const { config, warnings } = await loadMemberLoop(ctx, workspace.dir);
    for (const warning of warnings) ctx.report.warn(warning);
    const lastSync = sync ? new LastSync(ctx, clone, workspace.dir, head) : undefined;
    return new TeamSync(ctx, workspace, clone, { head, settings, config }, lastSync);
  }

  get head(): string {
    return this.known.head;
  }

  get settings(): Settings {
    return this.known.settings;
  }

  get config(): LoopConfig {
    return this.known.config;
  }

  /** Takes the team's latest commits. Returns what went wrong, such as a home out of reach. */
  follow({ sync = true } = {}): Promise<Error | undefined> {
    return this.update(sync).then(
      () => undefined,
      (error: unknown) => error as Error,
    );
  }

  private async update(sync: boolean): Promise<void> {
    const { ctx, clone, workspace, known } = this;
    const head = await clone.refresh();
    // Where someone else syncs, ralph.yml can change after the head did, so it is always read.
    if (sync && (await this.lastSync?.willDoFor(head, known.settings))) {
      known.head = head;
      return;
    }
    // If this stops halfway, it must be done again even for a home that goes back to the old head.
    this.lastSync = undefined;
    const complaints = new Set<string>();
    const orLastGood = async <T>(reading: Promise<T>, good: T): Promise<T> => {
      try {
        const read = await reading;
        return isDeepStrictEqual(read, good) ? good : read;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        complaints.add(`${error.message} Going on with the last good version.`);
        return good;
      }
    };

    const settings = await orLastGood(readSettings(clone, head, workspace.member), known.settings);
    this.isRemoved = settings === undefined;
    if (!settings) return;
    // A pause must take effect even if the sync fails.
    known.settings = settings;
    if (sync) {
      await syncWorkspace(ctx, workspace, { clone, head });
      this.lastSync = new LastSync(ctx, clone, workspace.dir, head);
    }
    const loading = loadMemberLoop(ctx, workspace.dir).then(({ config, warnings }) => {
      if (!isDeepStrictEqual(config, known.config)) warnings.forEach((w) => complaints.add(w));
      return config;
    });
    this.known = { head, settings, config: await orLastGood(loading, known.config) };
    for (const complaint of complaints) {
      if (!this.complaints.has(complaint)) ctx.report.warn(complaint);
    }
    this.complaints = complaints;
  }
}

export function loadMemberLoop(ctx: Context, workspaceDir: string): Promise<LoadedConfig> {
  return loadLoopConfig(ctx, join(workspaceDir, LOOP_CONFIG_FILE), { handled: SCANNER_TOPICS });
}
