import { FETCH, type Git } from '../support/git/git.js';
import type { Tip } from './branches.js';

/** A project's tags, for checkouts: many builds take their version from `git describe`. */
export class Tags {
  private last: { main: string; refs: Promise<string> } | undefined;

  constructor(
    private readonly git: Git,
    private readonly warn: (message: string) => void,
  ) {}

  /** As git's packed-refs file lists them. They are fetched anew when the default branch has moved. */
  at(main: Tip): Promise<string> {
    if (this.last?.main !== main.commit) {
      const earlier = this.last?.refs.catch(() => undefined);
      const refs = Promise.resolve(earlier).then(() => this.fetch());
      this.last = { main: main.commit, refs };
    }
    return this.last.refs;
  }

  /** For a clone that has been made anew. */
  forget(): void {
    this.last = undefined;
  }

  private async fetch(): Promise<string> {
    const fetched = await this.git.attempt([
      ...FETCH,
      '--prune',
      'origin',
      '+refs/tags/*:refs/tags/*',
    ]);
    if (!fetched.ok)
      this.warn(`The project's tags may be out of date: ${this.git.explain(fetched)}`);
    const { stdout } = await this.git.attempt(['show-ref', '--tags']);
    return stdout && `${stdout}\n`;
  }
}
