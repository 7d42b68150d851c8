import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import type { CheckFailure } from '../../run/checks.js';
import { exists } from '../../support/files.js';
import { shortHash } from '../../support/hash.js';
import { StateFile } from '../../support/state-file.js';
import type { Checkout } from './checkout.js';
import { patternOf } from './dependency-folders.js';
import type { BranchBase, ProjectRepo } from './project-repo.js';

/** The files that say what is to be installed, at any depth. */
const MANIFEST =
  /^(package\.json|.*[-.]lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.(npm|yarn|nvm)rc(\.yml)?|pyproject\.toml|setup\.(py|cfg)|Pipfile|.*requirements.*\.(txt|in)|\.python-version|go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|mix\.exs|pom\.xml|.*\.gradle(\.kts)?|\.tool-versions|Makefile|.*\.patch)$/;

const doneSchema = z.object({ basis: z.string(), made: z.array(z.string()), state: z.string() });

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
    const { checkout } = this;
    if (this.repo.project.setup.length === 0) {
      await checkout.layOut(from);
      return undefined;
    }
    const basis = await this.basisAt(from.start.commit);
    const last = await this.done.read();
    const made = last?.basis === basis ? last.made : [];
    await checkout.layOut(from, made.map(patternOf));
    if (last?.basis === basis && last.state === (await this.stateOf(made))) return undefined;
    this.done.remove();
    const failure = await run();
    if (failure) return failure;
    const untracked = await checkout.untracked();
    this.done.write({ basis, made: untracked, state: await this.stateOf(untracked) });
    return undefined;
  }

  /** The commands, the manifests, and the files that a command names. Without any, the whole tree. */
  private async basisAt(commit: string): Promise<string> {
    const { git, project } = this.repo;
    const words = new Set(project.setup.flatMap((command) => command.split(/[\s;&|<>='"]+/)));
    const entries = (await git.run(['ls-tree', '-r', '-z', commit])).split('\0');
    const inputs = entries.filter((entry) => {
      const path = entry.slice(entry.indexOf('\t') + 1);
      return (
        path !== '' && (MANIFEST.test(basename(path)) || words.has(path) || words.has(`./${path}`))
      );
    });
    return shortHash(JSON.stringify([project.setup, inputs.length > 0 ? inputs : entries]));
  }

  /** Changes when an agent has removed what setup made, or has added a package by hand. */
  private async stateOf(made: string[]): Promise<string> {
    const listings = made.map(async (path) => {
      const full = join(this.checkout.dir, path);
      if (!path.endsWith('/')) return exists(full);
      const names = await readdir(full).catch(() => undefined);
      // Tools keep their caches under names that start with a dot.
      return names?.filter((name) => !name.startsWith('.')).sort();
    });
    return shortHash(JSON.stringify(await Promise.all(listings)));
  }
}
