import { FETCH, type Git } from '../../support/git/git.js';
import type { Tip } from './branches.js';

/** A project's tags, for checkouts: many builds take their version from `git describe`. */
export class Tags {
  private last: { main: string; refs: Promise<Map<string, string>> } | undefined;

  constructor(
    private readonly git: Git,
    private readonly warn: (message: string) => void,
  ) {}

  /** Objects by the full names of their refs. They are fetched anew when the default branch has moved. */
  at(main: Tip): Promise<Map<string, string>> {
    if (this.last?.main !== main.commit) {
      const earlier = this.last?.refs.catch(() => undefined);
      const refs = Promise.resolve(earlier).then(() => this.fetch());
      this.last = { main: main.commit, refs };
    }
    return this.last.refs;
  }

  /** What they point at here, with no look at the server. */
  async ids(): Promise<Set<string>> {
    return new Set((await this.list()).values());
  }

  private async list(): Promise<Map<string, string>> {
    const { stdout } = await this.git.attempt(['show-ref', '--tags']);
    return new Map(
      [...stdout.matchAll(/^(\w+) (.+)$/gm)].map(([, id = '', ref = '']) => [ref, id]),
    );
  }

  /** For a clone that has been made anew. */
  forget(): void {
    this.last = undefined;
  }

  private async fetch(): Promise<Map<string, string>> {
    const fetched = await this.git.attempt([
      ...FETCH,
      '--prune',
      'origin',
      '+refs/tags/*:refs/tags/*',
    ]);
    if (!fetched.ok)
      this.warn(`The project's tags may be out of date: ${this.git.explain(fetched)}`);
    return this.list();
  }
}
