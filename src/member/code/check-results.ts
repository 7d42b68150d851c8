import pLimit from 'p-limit';
import * as z from 'zod';
import { UserError } from '../../support/errors.js';
import { shortHash } from '../../support/hash.js';
import { parseJson } from '../../support/json.js';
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

  constructor(private readonly repo: ProjectRepo) {
    this.ref = `refs/botminter/checks/${repo.project.name}`;
  }

  async of(commit: string): Promise<Result | undefined> {
    const key = await this.keyOf(commit);
    await this.atHome(() => this.load());
    return this.results.get(key);
  }

  async record(commit: string, result: Result): Promise<void> {
    const { clone } = this.repo.setup;
    const key = await this.keyOf(commit);
    await this.atHome(async () => {
      for (let races = 0; races < MAX_RACES; races++) {
        this.results.delete(key);
        this.results = new Map([...this.results.set(key, result)].slice(-KEPT));
        const files = new Map([[FILE, JSON.stringify([...this.results])]]);
        const next = await clone.objects.write(undefined, { message: 'Note a result', files });
        if (await clone.swapRef(this.ref, this.commit, next)) {
          this.commit = next;
          return;
        }
        await this.load();
      }
    });
  }

  /** Other commands are other checks, and so are the same ones in another sandbox. */
  private async keyOf(commit: string): Promise<string> {
    const { setup, checks } = this.repo.project;
    const rules = { ...this.repo.ctx.sandbox?.rules(), mode: undefined };
    return shortHash(JSON.stringify([await this.repo.treeOf(commit), setup, checks, rules]), 32);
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
