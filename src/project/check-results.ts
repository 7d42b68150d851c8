import pLimit from 'p-limit';
import * as z from 'zod';
import { UserError } from '../support/errors.js';
import { shortHash } from '../support/hash.js';
import { parseJson } from '../support/json.js';
import { SHELL } from '../support/shell.js';
import type { ProjectRepo } from './project-repo.js';

const FILE = 'results.json';
const KEPT = 300;
const MAX_RACES = 5;

/** A pass, or when and how a base failed. */
const resultSchema = z.union([
  z.literal('passed'),
  z.object({ at: z.number(), cause: z.string() }),
]);
const resultsSchema = z.array(z.tuple([z.string(), resultSchema]));

type Result = z.infer<typeof resultSchema>;

/**
 * How a project's checks ended on each tree, kept at the home so that every member knows. It only
 * saves time: what cannot be read is checked again.
 */
export class CheckResults {
  private readonly ref: string;
  private readonly inTurn = pLimit(1);
  private commit: string | undefined;
  private results = new Map<string, Result>();
  /** Those that the home may not have yet. */
  private readonly unshared = new Map<string, Result>();

  constructor(private readonly repo: ProjectRepo) {
    this.ref = `refs/botminter/checks/${repo.project.name}`;
  }

  async of(commit: string): Promise<Result | undefined> {
    const key = await this.keyOf(commit);
    await this.atHome(() => this.load());
    return this.unshared.get(key) ?? this.results.get(key);
  }

  async record(commit: string, result: Result): Promise<void> {
    this.unshared.set(await this.keyOf(commit), result);
    await this.share(1);
  }

  /** Queues the results for the member's next push, so that they cost no push of their own. */
  private share(attempt: number): Promise<void> {
    const { clone } = this.repo.setup;
    const { ref, unshared } = this;
    return this.atHome(async () => {
      await clone.refs.withdraw(ref);
      await this.load();
      const sent = new Map(unshared);
      const all = [...[...this.results].filter(([key]) => !sent.has(key)), ...sent].slice(-KEPT);
      const files = new Map([[FILE, JSON.stringify(all)]]);
      const next = await clone.objects.write(undefined, { message: 'Note a result', files });
      const onAnswer = (hasWon: boolean): void => {
        if (!hasWon) {
          // Only time is lost if this fails, and nobody is left to tell.
          if (attempt < MAX_RACES) this.share(attempt + 1).catch(() => undefined);
          return;
        }
        [this.commit, this.results] = [next, new Map(all)];
        for (const [key, result] of sent) if (unshared.get(key) === result) unshared.delete(key);
      };
      await clone.refs.later({ ref, expected: this.commit, next, onAnswer });
    });
  }

  /** Other commands are other checks, and so are the same ones in another sandbox. */
  private async keyOf(commit: string): Promise<string> {
    const { setup, checks, services } = this.repo.project;
    const rules = { ...this.repo.ctx.sandbox?.rules(), mode: undefined };
    return shortHash(
      JSON.stringify([await this.repo.treeOf(commit), SHELL, setup, checks, services, rules]),
      32,
    );
  }

  private async load(): Promise<void> {
    const { clone } = this.repo.setup;
    const commit = (await clone.listRefs(this.ref)).get(this.ref);
    if (commit === this.commit) return;
    await clone.fetch(commit ? [commit] : []);
    const text = commit && (await clone.objects.readText(commit, FILE));
    this.results = new Map(resultsSchema.safeParse(parseJson(text ?? '')).data);
    this.commit = commit;
  }

  private atHome(work: () => Promise<void>): Promise<void> {
    return this.inTurn(work).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.repo.ctx.report.warn(`The results of checks are not shared just now. ${error.message}`);
    });
  }
}
