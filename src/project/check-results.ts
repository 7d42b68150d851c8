import * as z from 'zod';
import { shortHash } from '../support/hash.js';
import { SHELL } from '../support/shell.js';
import type { ProjectRepo } from './project-repo.js';
import { SharedResults } from './shared-results.js';

/** A pass, or when and how a base failed. */
const resultSchema = z.union([
  z.literal('passed'),
  z.object({ at: z.number(), cause: z.string() }),
]);

type Result = z.infer<typeof resultSchema>;

/** How a project's checks ended on each tree. */
export class CheckResults {
  private readonly results: SharedResults<Result>;

  constructor(private readonly repo: ProjectRepo) {
    this.results = new SharedResults(repo, 'checks', resultSchema);
  }

  async of(commit: string): Promise<Result | undefined> {
    return this.results.get(await checksKey(this.repo, commit));
  }

  async record(commit: string, result: Result): Promise<void> {
    await this.results.set(await checksKey(this.repo, commit), result);
  }
}

/** Other commands are other checks, and so are the same ones in another sandbox. */
export async function checksKey(
  repo: ProjectRepo,
  commit: string,
  more: unknown[] = [],
): Promise<string> {
  const { setup, checks, services } = repo.project;
  const rules = { ...repo.ctx.sandbox?.rules(), mode: undefined };
  const tree = await repo.treeOf(commit);
  return shortHash(JSON.stringify([tree, SHELL, setup, checks, services, rules, ...more]), 32);
}
