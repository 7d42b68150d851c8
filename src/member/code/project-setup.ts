import { createHash } from 'node:crypto';
import { lstat, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import type { CheckFailure } from '../../run/checks.js';
import { exists, unlessMissing } from '../../support/files.js';
import { shortHash } from '../../support/hash.js';
import { StateFile } from '../../support/state-file.js';
import type { Checkout } from './checkout.js';
import { isBuildCache, patternOf } from './dependency-folders.js';
import type { BranchBase } from './branches.js';
import type { ProjectRepo } from './project-repo.js';

/** The files that say what is to be installed, at any depth. */
const MANIFEST =
  /^(package\.json|.*[-.]lock(\.json|\.yaml|b)?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.(npm|yarn|nvm)rc(\.yml)?|pyproject\.toml|setup\.(py|cfg)|Pipfile|.*requirements.*\.(txt|in)|\.python-version|go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|mix\.exs|pom\.xml|.*\.gradle(\.kts)?|\.tool-versions|Makefile|.*\.patch)$/;

/** What tools write among the installed packages whenever they run. */
const CACHE = /^(__pycache__|\.(cache|tmp|vite.*|vitest.*))$/;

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
    const isIntact = last?.basis === basis && last.state === (await this.stateOf(last.made));
    const made = isIntact ? last.made : [];
    await checkout.layOut(from, made.map(patternOf));
    // What the project does not ignore is gone by now.
    const stayed = await Promise.all(made.map((path) => exists(join(checkout.dir, path))));
    if (isIntact && !stayed.includes(false)) return undefined;
    this.done.remove();
    const failure = await run();
    if (failure) return failure;
    const untracked = await checkout.untracked();
    this.done.write({ basis, made: untracked, state: await this.stateOf(untracked) });
    return undefined;
  }

  /** The commands, the manifests, the submodules, and the files that a command names. Without any, the whole tree. */
  private async basisAt(commit: string): Promise<string> {
    const { git, project } = this.repo;
    const words = new Set(project.setup.flatMap((command) => command.split(/[\s;&|<>='"]+/)));
    const entries = (await git.run(['ls-tree', '-r', '-z', commit])).split('\0');
    const inputs = entries.filter((entry) => {
      const path = entry.slice(entry.indexOf('\t') + 1);
      const isNamed = words.has(path) || words.has(`./${path}`);
      return (
        path !== '' && (isNamed || MANIFEST.test(basename(path)) || entry.startsWith('160000'))
      );
    });
    return shortHash(JSON.stringify([project.setup, inputs.length > 0 ? inputs : entries]));
  }

  /** Changes when an agent has edited what setup made, as a check could then pass here and nowhere else. */
  private async stateOf(made: string[]): Promise<string> {
    const describe = async (path: string): Promise<string> => {
      const found = await unlessMissing(lstat(path));
      if (!found?.isDirectory()) return `${String(found?.size)} ${String(found?.mtimeMs)}`;
      const hash = createHash('sha256');
      const names = (await readdir(path).catch(() => []))
        .filter((name) => !CACHE.test(name))
        .sort();
      const states = await Promise.all(names.map((name) => describe(join(path, name))));
      return hash.update(JSON.stringify([names, states])).digest('hex');
    };
    const watched = made.filter((path) => !isBuildCache(path) && !CACHE.test(basename(path)));
    const states = await Promise.all(
      watched.map((path) => describe(join(this.checkout.dir, path))),
    );
    return shortHash(JSON.stringify(states));
  }
}
