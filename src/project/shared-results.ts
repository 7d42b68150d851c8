import pLimit from 'p-limit';
import * as z from 'zod';
import { UserError } from '../support/errors.js';
import { parseJson } from '../support/json.js';
import type { ProjectRepo } from './project-repo.js';

const FILE = 'results.json';
const KEPT = 300;
const MAX_RACES = 5;

/**
 * What runs on a project's code have shown, kept at the home so that every member knows. It only
 * saves time: what cannot be read is run again.
 */
export class SharedResults<Result> {
  private readonly ref: string;
  private readonly inTurn = pLimit(1);
  private commit: string | undefined;
  private results = new Map<string, Result>();
  /** Those that the home may not have yet. */
  private readonly unshared = new Map<string, Result>();

  constructor(
    private readonly repo: ProjectRepo,
    private readonly kind: 'checks' | 'proofs',
    private readonly schema: z.ZodType<Result>,
  ) {
    this.ref = `refs/botminter/${kind}/${repo.project.name}`;
  }

  async get(key: string): Promise<Result | undefined> {
    await this.atHome(() => this.load());
    return this.unshared.get(key) ?? this.results.get(key);
  }

  async set(key: string, result: Result): Promise<void> {
    this.unshared.set(key, result);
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

  private async load(): Promise<void> {
    const { clone } = this.repo.setup;
    const commit = (await clone.listRefs(this.ref)).get(this.ref);
    if (commit === this.commit) return;
    await clone.fetch(commit ? [commit] : []);
    const text = commit && (await clone.objects.readText(commit, FILE));
    const all = z.array(z.tuple([z.string(), this.schema]));
    this.results = new Map(all.safeParse(parseJson(text ?? '')).data);
    this.commit = commit;
  }

  private atHome(work: () => Promise<void>): Promise<void> {
    return this.inTurn(work).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.repo.ctx.report.warn(
        `The results of ${this.kind} are not shared just now. ${error.message}`,
      );
    });
  }
}
