import * as z from 'zod';
import { HomeFile } from './home-file.js';
import type { ProjectRepo } from './project-repo.js';

const KEPT = 300;
const MAX_RACES = 5;

/**
 * What runs on a project's code have shown, kept at the home so that every member knows. It only
 * saves time: what cannot be read is run again.
 */
export class SharedResults<Result> {
  private readonly file: HomeFile;
  private results = new Map<string, Result>();
  /** Those that the home may not have yet. */
  private readonly unshared = new Map<string, Result>();

  constructor(
    private readonly repo: ProjectRepo,
    kind: 'checks' | 'proofs',
    private readonly schema: z.ZodType<Result>,
  ) {
    this.file = new HomeFile(repo, { kind, file: 'results.json', title: `The results of ${kind}` });
  }

  async get(key: string): Promise<Result | undefined> {
    await this.file.inTurn(() => this.load());
    return this.unshared.get(key) ?? this.results.get(key);
  }

  async set(key: string, result: Result): Promise<void> {
    this.unshared.set(key, result);
    await this.share(1);
  }

  /** Queues the results for the member's next push, so that they cost no push of their own. */
  private share(attempt: number): Promise<void> {
    const { clone } = this.repo.setup;
    const { file, unshared } = this;
    return file.inTurn(async () => {
      await clone.refs.withdraw(file.ref);
      await this.load();
      const sent = new Map(unshared);
      const all = [...[...this.results].filter(([key]) => !sent.has(key)), ...sent].slice(-KEPT);
      const swap = await file.swapTo(all, 'Note a result');
      const onAnswer = (hasWon: boolean): void => {
        if (!hasWon) {
          // Only time is lost if this fails, and nobody is left to tell.
          if (attempt < MAX_RACES) this.share(attempt + 1).catch(() => undefined);
          return;
        }
        [file.commit, this.results] = [swap.next, new Map(all)];
        for (const [key, result] of sent) if (unshared.get(key) === result) unshared.delete(key);
      };
      await clone.refs.later({ ...swap, onAnswer });
    });
  }

  private load(): Promise<void> {
    const all = z.array(z.tuple([z.string(), this.schema]));
    return this.file.load((json) => (this.results = new Map(all.safeParse(json).data)));
  }
}
