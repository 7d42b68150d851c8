import pLimit from 'p-limit';
import { UserError } from '../support/errors.js';
import { parseJson } from '../support/json.js';
import type { ProjectRepo } from './project-repo.js';

/** One JSON file about a project, under a ref of its own at the home. */
export class HomeFile {
  readonly ref: string;
  /** What the ref was when this member last read or won it. */
  commit: string | undefined;
  private readonly queue = pLimit(1);

  /** `title` names its contents in a warning. */
  constructor(
    private readonly repo: ProjectRepo,
    private readonly names: { kind: string; file: string; title: string },
  ) {
    this.ref = `refs/botminter/${names.kind}/${repo.project.name}`;
  }

  /** Calls `take` if the file has changed: with undefined if it is gone or no JSON. */
  async load(take: (json: unknown) => void): Promise<void> {
    const { clone } = this.repo.setup;
    const commit = (await clone.listRefs(this.ref)).get(this.ref);
    if (commit === this.commit) return;
    await clone.fetch(commit ? [commit] : []);
    take(parseJson((commit && (await clone.objects.readText(commit, this.names.file))) ?? ''));
    this.commit = commit;
  }

  /** The change of the ref that would put `value` there. */
  async swapTo(
    value: unknown,
    message: string,
  ): Promise<{ ref: string; expected: string | undefined; next: string }> {
    const files = new Map([[this.names.file, JSON.stringify(value)]]);
    const next = await this.repo.setup.clone.objects.write(undefined, { message, files });
    return { ref: this.ref, expected: this.commit, next };
  }

  /** Runs `work` after all earlier work. If the home is away, that is only a warning. */
  inTurn(work: () => Promise<void>): Promise<void> {
    return this.queue(work).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.repo.ctx.report.warn(`${this.names.title} are not shared just now. ${error.message}`);
    });
  }
}
