import type { Issue } from '../../board/board.js';
import type { Merge, MergeResult } from '../../process/next.js';
import type { CheckFailure } from '../../run/checks.js';
import { UserError } from '../../support/errors.js';
import { oneLine } from '../../support/text.js';
import type { MemberSetup } from '../setup.js';
import { type Codebase, MAX_RACES, targetOf } from './codebase.js';
import { type BranchBase, issueBranch, type Tip } from './project-repo.js';
import type { Projects } from './projects.js';
import { RECHECK_MS } from '../revisions.js';

const REMEMBERED_TREES = 100;

interface MergeAttempt extends MergeSteps {
  merge: Merge;
  code: Codebase;
  source: Tip;
  target: Tip;
}

/** What a merge needs of the job that runs it. */
interface MergeSteps {
  /** Runs the project's checks on the commit `start`. */
  check: (code: Codebase, base: BranchBase) => Promise<CheckFailure | undefined>;
  /** Asked after checks, which take long enough for a claim or a person's mind to change. */
  isStillWanted: () => Promise<boolean>;
}

/** Merges an issue's branch. The merge is made and checked first, and then pushed as it is. */
export class Merger {
  private passedTrees: string[] = [];
  private readonly waiting = new Map<number, { at: number; comments: number }>();

  constructor(
    private readonly setup: MemberSetup,
    private readonly projects: Projects,
  ) {}

  /** A merge that waits for a person is tried again after a while, or after their next comment. */
  isResting({ issue }: Merge): boolean {
    const since = this.waiting.get(issue.number);
    if (since?.comments !== commentsByPeople(issue)) return false;
    return Math.abs(this.setup.ctx.clock.now() - since.at) < RECHECK_MS;
  }

  /** Safe to repeat. Undefined if the merge was called off on the way. */
  async run(merge: Merge, steps: MergeSteps): Promise<MergeResult | undefined> {
    const { issue, into } = merge;
    const code = this.projects.codeOf(merge.project);
    if (!code) return { kind: 'nothing' };
    this.waiting.delete(issue.number);
    for (let races = 0; races < MAX_RACES; races++) {
      const branches = await code.repo.branches();
      const commit = into === 'parent' ? branches.of(issue.number)?.commit : merge.commit;
      if (commit === undefined) return { kind: 'nothing' };
      const source = { branch: issueBranch(issue.number), commit };
      const target = targetOf(branches, into === 'parent' ? issue.parent : undefined);
      const result = await this.attempt({ merge, code, source, target, ...steps });
      if (result !== 'raced') return result;
    }
    throw new UserError('The branch to merge into keeps changing or is locked. It is tried again.');
  }

  private async attempt(attempt: MergeAttempt): Promise<MergeResult | 'raced' | undefined> {
    const { merge, code, source, target } = attempt;
    const { repo } = code;
    const { number, title } = merge.issue;
    if (await code.hasMerged(number, source.commit, target)) return { kind: 'merged' };
    await repo.fetch(source);
    const { tree, conflicts } = await repo.mergeTree(target.commit, source.commit);
    if (conflicts) return { kind: 'conflict', files: conflicts };
    // So it is after a squash merge by hand, on a server whose pull requests we cannot see.
    if (tree === (await repo.treeOf(target.commit))) {
      return { kind: 'merged' };
    }
    const message = `Merge issue ${number}: ${oneLine(title)}`;
    const commit = await repo.commitTree(tree, [target.commit, source.commit], message);
    if (repo.project.checks.length > 0 && !this.passedTrees.includes(tree)) {
      const start = { branch: 'botminter/merge', commit };
      const failure = await attempt.check(code, { start, base: target });
      if (!(await attempt.isStillWanted())) return undefined;
      if (failure) return { kind: 'check-failed', output: `${failure.reason}\n${failure.output}` };
      this.passedTrees = [tree, ...this.passedTrees].slice(0, REMEMBERED_TREES);
    }
    return this.push(attempt, commit);
  }

  private async push(attempt: MergeAttempt, commit: string): Promise<MergeResult | 'raced'> {
    const { merge, code, source, target } = attempt;
    const waitFor = async (reason: string): Promise<MergeResult> => {
      const since = { at: this.setup.ctx.clock.now(), comments: commentsByPeople(merge.issue) };
      this.waiting.set(merge.issue.number, since);
      const pull = await code.pulls.open(merge.issue, target.branch);
      const what = pull ? 'its pull request' : `${source.branch} into it yourself`;
      return { kind: 'waiting', reason: `${reason}; merge ${what}`, url: pull?.url };
    };
    if (merge.into === 'default' && (await code.pulls.isProtected(target.branch))) {
      return waitFor(`${target.branch} is protected`);
    }
    const pushed = await code.repo.push(commit, target.branch);
    if (pushed.kind === 'refused') {
      return waitFor(`${target.branch} refused the push (${pushed.reason})`);
    }
    if (pushed.kind === 'behind') return 'raced';
    await code.repo.tidy();
    return { kind: 'merged', commit };
  }
}

function commentsByPeople({ comments }: Issue): number {
  return comments.filter(({ note }) => !note).length;
}
