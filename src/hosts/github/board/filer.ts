import type { NewIssue } from '../../../board/board.js';
import { childToFile, type Marked } from '../../../board/change.js';
import { numberHere } from './links.js';
import type { RawIssue } from './raw-issue.js';
import { type GitHubIssue, readOutline, type Sources } from './read-issue.js';
import type { Writer } from './writer.js';

/** Files issues and links them. Whatever an attempt that was cut short has done is not done again. */
export class Filer {
  constructor(
    private readonly sources: Sources,
    private readonly writer: Writer,
    private readonly fetch: (number: number) => Promise<GitHubIssue | undefined>,
  ) {}

  async fileChildren(parent: RawIssue, children: readonly Marked<NewIssue>[]): Promise<void> {
    const filed = await this.childrenByStep(parent);
    const numbers: number[] = [];
    for (const child of children) {
      const number =
        filed.get(child.marker.step) ?? (await this.writer.file(childToFile(child, numbers)));
      numbers.push(number);
      await this.complete(number, parent);
    }
  }

  /** Gives a new issue the links that its lines stand for, and its card. */
  async complete(number: number, knownParent?: RawIssue): Promise<void> {
    const { reader } = this.sources;
    const found = await this.fetch(number);
    if (!found) return;
    const { raw, issue } = found;
    // On a server without sub-issues the field is absent, not null.
    if (issue.parent !== undefined && raw.parent === null) {
      const [parent] = knownParent ? [knownParent] : await reader.issues([issue.parent]);
      if (parent) await this.writer.addSubIssue(parent.id, raw.id);
    }
    await this.addBlockers(raw, issue.dependsOn ?? []);
    if (raw.projectItems) await this.writer.move(found, issue.status);
  }

  /** Leaves the issue linked to these blockers, and to no others. */
  async setBlockers(raw: RawIssue, numbers: readonly number[]): Promise<void> {
    const { repository } = await this.sources.reader.server();
    for (const link of raw.blockedBy?.nodes ?? []) {
      const isWanted = numbers.some((number) => number === numberHere(link, repository));
      if (link && !isWanted) await this.writer.removeBlocker(raw.id, link.id);
    }
    await this.addBlockers(raw, numbers);
  }

  private async addBlockers(raw: RawIssue, numbers: readonly number[]): Promise<void> {
    if (!raw.blockedBy) return;
    const { reader } = this.sources;
    const { repository } = await reader.server();
    const linked = raw.blockedBy.nodes.map((link) => numberHere(link, repository));
    for (const { id } of await reader.issues(numbers.filter((each) => !linked.includes(each)))) {
      await this.writer.addBlocker(raw.id, id);
    }
  }

  /** A child that was filed a moment ago may be in no list yet, but it is among the newest issues. */
  private async childrenByStep(parent: RawIssue): Promise<Map<string | undefined, number>> {
    const { reader } = this.sources;
    const linked = await reader.possibleChildren(parent);
    const newest = (await reader.newestChildren()).filter(
      (child) => child.parent === parent.number,
    );
    const numbers = [...linked, ...newest.map(({ number }) => number)];
    const filed = new Map<string | undefined, number>();
    for (const raw of await reader.issues([...new Set(numbers)])) {
      filed.set((await readOutline(raw, this.sources)).marker?.step, raw.number);
    }
    return filed;
  }
}
