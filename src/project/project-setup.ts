import { lstat, readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import type { CheckFailure } from '../run/checks.js';
import { homeOf } from '../run/sandbox/homes.js';
import { isPlainPath, removeAll } from '../support/agent-files.js';
import { exists, unlessMissing } from '../support/files.js';
import { shortHash } from '../support/hash.js';
import { StateFile } from '../support/state-file.js';
import type { Checkout } from './checkout.js';
import { isBuildCache, patternOf } from './dependency-folders.js';
import type { BranchBase } from './branches.js';
import { filesOfSetup } from './ignored-work.js';
import type { ProjectRepo } from './project-repo.js';
import { setupInputs } from './setup-inputs.js';

/** What tools write among the installed packages whenever they run. */
const CACHE = /^(__pycache__|\.(cache|tmp|vite.*|vitest.*))$/;

const doneSchema = z.object({
  basis: z.string(),
  onlyFor: z.string().optional(),
  made: z.array(z.string()),
  state: z.string(),
  /** When it ended. */
  at: z.number(),
});

/** Lays a checkout out and runs the project's `setup` there, unless that has been done for the same files. */
export class ProjectSetup {
  private readonly done: StateFile<z.infer<typeof doneSchema>>;

  constructor(
    private readonly repo: ProjectRepo,
    private readonly checkout: Checkout,
    stateFile: string,
  ) {
    this.done = new StateFile(stateFile, doneSchema);
  }

  /** `run` runs the commands. Returns their failure, if they fail. */
  async layOut(
    from: BranchBase,
    run: () => Promise<CheckFailure | undefined>,
  ): Promise<CheckFailure | undefined> {
    const failure = await this.setUp(from, run);
    const { checkout, repo } = this;
    const made =
      repo.project.setup.length === 0
        ? []
        : ((await this.done.read())?.made ?? (await checkout.untracked().catch(() => [])));
    await checkout.markReady(await filesOfSetup(checkout, made));
    return failure;
  }

  private async setUp(
    from: BranchBase,
    run: () => Promise<CheckFailure | undefined>,
  ): Promise<CheckFailure | undefined> {
    const { checkout } = this;
    if (this.repo.project.setup.length === 0) {
      // No check may find a package that a hat has installed by hand.
      await checkout.layOut(from, this.repo.project.checks.length > 0 ? [] : undefined);
      return undefined;
    }
    const { sandbox } = this.repo.ctx;
    const { commit } = from.start;
    const basis = shortHash(
      JSON.stringify([this.repo.project.setup, await setupInputs(this.repo, commit)]),
    );
    const own = from.variantOf ?? commit;
    const last = await this.done.read();
    const fits = last?.basis === basis && (last.onlyFor ?? own) === own;
    const isIntact = fits && last.state === (await this.stateOf(last.made, last.at));
    const made = isIntact ? last.made : [];
    await checkout.layOut(from, made.map(patternOf));
    // What the project does not ignore is gone by now.
    const stayed = await Promise.all(made.map((path) => exists(join(checkout.dir, path))));
    if (isIntact && !stayed.includes(false) && (await checkout.restoreSettings())) return undefined;
    this.done.remove();
    // An earlier setup may have installed there what this one no longer does.
    if (sandbox) await removeAll(homeOf(sandbox, 'setup', checkout.dir));
    const changes = await checkout.watchFiles();
    const failure = await run();
    // The next lay-out undoes a change to tracked files, so such a setup must run each time.
    if (failure || (await changes()) !== undefined) return failure;
    if (!(await checkout.saveSettings())) return undefined;
    const untracked = await checkout.untracked();
    // A setup runs the commit's own scripts. What an agent's has left is trusted for no other.
    const onlyFor = sandbox && commit !== (from.main ?? from.base).commit ? own : undefined;
    const at = Date.now() + 1;
    const state = await this.stateOf(untracked, Infinity);
    this.done.write({ basis, onlyFor, made: untracked, state, at });
    return undefined;
  }

  /**
   * Changes when an agent has edited what setup made, as a check could then pass here and nowhere else.
   * In the sandbox, it first deletes what tools have cached there since `at`.
   */
  private async stateOf(made: string[], at: number): Promise<string> {
    const { dir, place } = this.checkout;
    const isConfined = this.repo.ctx.sandbox !== undefined;
    const describe = async (path: string, isInCache = false): Promise<string> => {
      const isCache = isInCache || CACHE.test(basename(path));
      if (isCache && !isConfined) return '';
      const found = await unlessMissing(lstat(path));
      const names = found?.isDirectory() ? (await readdir(path).catch(() => [])).sort() : [];
      const all = await Promise.all(names.map((name) => describe(join(path, name), isCache)));
      const states = all.filter(Boolean);
      if (isCache && states.length === 0 && (found?.ctimeMs ?? Infinity) > at) {
        await removeAll(path);
        return '';
      }
      if (found?.isDirectory()) return shortHash(JSON.stringify([basename(path), states]), 64);
      // No process can set a ctime. But a package manager that shares files between folders changes it.
      const time = isConfined ? found?.ctimeMs : found?.mtimeMs;
      return `${basename(path)} ${String(found?.size)} ${String(time)}`;
    };
    const states = made
      .filter((path) => isConfined || !isBuildCache(path))
      .map((path) => resolve(dir, path))
      .map(async (path) => (await isPlainPath(place.root, dirname(path))) && describe(path));
    return shortHash(JSON.stringify([isConfined, await Promise.all(states)]), 64);
  }
}
