import { relative } from 'node:path';
import type { Issue } from '../../board/board.js';
import { DEFAULT_HAT_TIMEOUT_SECONDS } from '../../loop/config/schema.js';
import type { Job } from '../../process/next.js';
import { isClosingSettled } from '../../process/pull-request.js';
import type { Check } from '../../run/checks.js';
import { checkEnvironment } from '../../run/environment.js';
import { UserError } from '../../support/errors.js';
import { pushRefusalIn } from '../../support/git/push-refusal.js';
import { oneLine } from '../../support/text.js';
import { IssuePulls } from '../review/issue-pulls.js';
import { withBlockersCode } from './blockers-code.js';
import { CheckResults } from './check-results.js';
import type { Checkout } from './checkout.js';
import { type HandBack, handBack } from './hand-back.js';
import {
  type BranchBase,
  type Branches,
  issueBranch,
  rescueBranch,
  targetOf,
  type Tip,
} from './branches.js';
import { mergeKeepingBoth } from './keep-both.js';
import { KeptWork } from './kept-work.js';
import { type Project, ProjectRepo, type RepoSetup } from './project-repo.js';
import { hatCanFix } from './push-refusal.js';
import { isSquashedInto } from './squash.js';
import { takeIn } from './take-in.js';

export const MAX_RACES = 10;

export const CODE_FOLDER = 'code';

/** Relative to a job's folder. */
export function codeFolder(project: string): string {
  return `${CODE_FOLDER}/${project}`;
}

/** Why work is not on its issue's branch, and where it is. */
interface Undelivered {
  reason: string;
  /** Another hat would meet the same. */
  needsPerson?: boolean;
}

/** A project's code, from the start of a hat until its work is on the server. */
export class Codebase {
  readonly repo: ProjectRepo;
  readonly pulls: IssuePulls;
  readonly results: CheckResults;
  private readonly kept: KeptWork;
  private readonly refusedForSecret = new Set<number>();

  constructor(
    private readonly setup: RepoSetup,
    project: Project,
  ) {
    this.repo = new ProjectRepo(setup, project);
    this.pulls = new IssuePulls(this.repo);
    this.results = new CheckResults(this.repo);
    this.kept = new KeptWork(this.repo);
  }

  /** The project's checks or its setup. They have one environment, after a hat and at a merge. */
  commands(kind: Check['kind'], { dir: cwd, reach }: Checkout): Check[] {
    const {
      checks,
      setup,
      check_timeout_seconds = DEFAULT_HAT_TIMEOUT_SECONDS,
    } = this.repo.project;
    const env = checkEnvironment(this.setup.ctx.env, this.setup.config.cli.env);
    const timeoutMs = check_timeout_seconds * 1000;
    return (kind === 'check' ? checks : setup).map((command) => ({
      kind,
      command,
      cwd,
      env,
      timeoutMs,
      reach,
    }));
  }

  /**
   * Fetches the commits that a job starts from, which hold the code of its blockers. A hat that
   * writes starts with its base merged in, unless that conflicts.
   */
  async branchBase({ issue: { number }, parent, blockers = [], ...job }: Job): Promise<BranchBase> {
    const { repo } = this;
    const writes = job.code === 'write';
    for (let races = 0; races < MAX_RACES; races++) {
      const branches = await repo.branches();
      const { main } = branches;
      const own = branches.of(number);
      const sources = blockers.map((each) => ({ ...each, tip: targetOf(branches, each.into) }));
      const pushed = branches.rescuedOf(number);
      const tips = [main, targetOf(branches, parent), ...(own ? [own] : [])];
      await repo.fetch(...tips, ...pushed, ...sources.map(({ tip }) => tip));
      const base =
        writes || job.checks ? await this.target(branches, parent) : targetOf(branches, parent);
      if (base === 'raced') continue;
      const tip = own ?? { branch: issueBranch(number), commit: base.commit };
      const incoming = { commit: base.commit, name: base.branch, main };
      const taken = writes ? await takeIn(repo, tip, incoming) : { tip };
      if (taken === 'raced') continue;
      const from = { start: taken.tip, base, main, conflicts: taken.conflicts };
      const found = await withBlockersCode(repo, parent, from, sources);
      if (found === 'raced') continue;
      await this.kept.restore(number);
      return { ...found, rescued: [...pushed, ...(await repo.keptBranches(number))] };
    }
    throw new UserError(`${issueBranch(number)} keeps changing. It is tried again.`);
  }

  /** The branch that an issue goes into. An epic's takes the default branch in first, unless that conflicts. */
  async target(branches: Branches, epic: number | undefined): Promise<Tip | 'raced'> {
    const { main } = branches;
    const tip = targetOf(branches, epic);
    await this.repo.fetch(main, tip);
    const taken = await takeIn(this.repo, tip, { commit: main.commit, name: main.branch, main });
    return taken === 'raced' ? taken : taken.tip;
  }

  /** Brings all that a hat did to its checkout into the member's own clone. */
  async collect(checkout: Checkout, { issue, hat }: Job, from: BranchBase): Promise<HandBack> {
    const { start } = from;
    const message = `Work on issue ${issue.number}: ${oneLine(issue.title)}\n\nLeft uncommitted by ${hat}.`;
    // The checkout borrows its objects, which a clone that was deleted meanwhile must get again.
    await this.repo.fetch(start, from.base);
    return handBack(this.repo, checkout, from, message);
  }

  /** Puts a hat's work on its issue's branch. Returns why not, if it cannot go there. */
  async deliver(
    issue: Issue,
    { start, base }: BranchBase,
    work: string,
  ): Promise<Undelivered | undefined> {
    const objection = await this.whyNotPushed(work);
    if (objection) {
      const place = await this.keepHere(issue.number, work);
      return { reason: `${objection}. The work is kept on ${place}` };
    }
    for (let races = 0, commit = work; races < MAX_RACES; races++) {
      const pushed = await this.repo.push(commit, start.branch);
      if (pushed.kind === 'refused' && pushed.isJammed) {
        const place = await this.rescue(issue.number, work);
        throw new UserError(
          `The project's server cannot move ${start.branch}: ${pushed.reason}. Put that right there, and the push is tried again. The work is kept on ${place}.`,
        );
      }
      if (pushed.kind === 'refused') {
        const updated =
          pushRefusalIn(pushed.reason) === 'workflows' && (await this.withMain(commit, start));
        if (updated) {
          commit = updated;
          continue;
        }
        const needsPerson = !hatCanFix(pushed.reason);
        // A rule may hold for the issue's branch alone, and this machine may be gone by the reply.
        const place = await (needsPerson
          ? this.rescue(issue.number, work)
          : this.keepRefused(issue.number, work, pushed.reason));
        const reason = `The server refused the push: ${pushed.reason}. The work is kept on ${place}`;
        return { reason, needsPerson };
      }
      const theirs = pushed.kind === 'behind' && (await this.fetchBranch(issue.number));
      if (pushed.kind === 'pushed' || (theirs && (await this.repo.contains(theirs, work)))) {
        await this.kept.dropWithin(issue.number, work);
        await this.show(issue, base);
        return undefined;
      }
      if (!theirs) continue;
      const { tree, conflicts } = await this.repo.mergeTree(theirs, commit);
      if (conflicts) {
        const place = await this.rescue(issue.number, work);
        return {
          reason: `Somebody pushed to ${start.branch} meanwhile, and ${conflicts.join(', ')} conflict. The work is kept on ${place}`,
        };
      }
      commit = await this.repo.commitTree(tree, [theirs, commit], `Merge work on ${start.branch}`);
    }
    throw new UserError(`${start.branch} keeps changing. The push is tried again.`);
  }

  /** Saves work that may not join its issue's branch, and says where. */
  async rescue(issue: number, work: string): Promise<string> {
    if (await this.whyNotPushed(work)) return this.keepHere(issue, work);
    const branch = rescueBranch(issue, work);
    const pushed = await this.repo.push(work, branch);
    if (pushed.kind === 'refused') return this.keepRefused(issue, work, pushed.reason);
    return `the branch ${branch}`;
  }

  /** After an error on a runner: sees that work which the project lacks is not only here. */
  async safeguard(issue: number, work: string): Promise<void> {
    const { repo, kept } = this;
    try {
      if (!kept.isNeeded || this.refusedForSecret.has(issue)) return;
      if ((await repo.isOnServer(work)) || (await repo.leakIn(work))) return;
      await this.keepHere(issue, work);
      await kept.save(issue, work);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      repo.ctx.report.warn(`#${issue}: its work is only on this runner. ${error.message}`);
    }
  }

  /** Whether `commit` has reached `target`, also by a pull request that was squashed. */
  async hasMerged(issue: number, commit: string, target: Tip): Promise<boolean> {
    await this.repo.fetch(target);
    if (await this.repo.contains(target.commit, commit)) return true;
    if (await isSquashedInto(this.repo, commit, target.commit)) return true;
    const pull = await this.pulls.find(issue, target.branch);
    return pull?.state === 'merged' && pull.headCommit === commit;
  }

  /** What keeps a hat's commits off every branch of the server. */
  private async whyNotPushed(work: string): Promise<string | undefined> {
    const { repo } = this;
    const leak = await repo.leakIn(work);
    if (leak) return `The commits hold the value of ${leak}, so they are not pushed`;
    if (await repo.largeFiles.fit(work)) return undefined;
    return `The commits add Git LFS files that are missing or over the limit of ${repo.project.max_change_mb} MB, so they are not pushed. Leave those out; a person can raise max_change_mb in botminter.yml`;
  }

  /**
   * A token that may not change workflows may push only those that a branch has, which the default
   * branch's old ones no longer are. Undefined if merging that branch in cannot help.
   */
  private async withMain(commit: string, { branch }: Tip): Promise<string | undefined> {
    const { repo } = this;
    const { main } = await repo.branches();
    await repo.fetch(main);
    if (await repo.contains(commit, main.commit)) return undefined;
    const { tree, conflicts } = await mergeKeepingBoth(repo, [main.commit, commit], main.commit);
    if (conflicts) return undefined;
    return repo.commitTree(tree, [commit, main.commit], `Merge ${main.branch} into ${branch}`);
  }

  /** What a server has found a secret in goes to no other. */
  private async keepRefused(issue: number, work: string, reason: string): Promise<string> {
    const here = await this.keepHere(issue, work);
    const hasSecret = /\bsecrets?\b/i.test(reason);
    if (hasSecret) this.refusedForSecret.add(issue);
    const ref = this.kept.isNeeded && !hasSecret && (await this.kept.save(issue, work));
    return ref
      ? `the branch ${rescueBranch(issue, work)}, which the next hat gets from ${ref} in the team repo`
      : here;
  }

  private async keepHere(issue: number, work: string): Promise<string> {
    const branch = rescueBranch(issue, work);
    await this.repo.git.run(['update-ref', `refs/heads/${branch}`, work]);
    const place = relative(this.setup.workspaceDir, this.repo.git.dir);
    return `the branch ${branch} in ${place} of the member's workspace`;
  }

  private async fetchBranch(issue: number): Promise<string | undefined> {
    const tip = (await this.repo.branches()).of(issue);
    if (tip) await this.repo.fetch(tip);
    return tip?.commit;
  }

  /** The work is safe by now, and the gate opens a pull request that is missing. So this only warns. */
  private async show(issue: Issue, base: Tip): Promise<void> {
    if (!this.pulls.forge.hasPulls) return;
    try {
      const pull = await this.pulls.find(issue.number, base.branch);
      // Whoever has closed it is asked first.
      if (pull?.state === 'open' || (pull?.state === 'closed' && !isClosingSettled(issue, pull)))
        return;
      // A pull request needs its base. If the epic's branch is there already, this changes nothing.
      const isEpic = issue.parent !== undefined && base.branch === issueBranch(issue.parent);
      if (isEpic) await this.repo.push(base.commit, base.branch);
      await this.pulls.open(issue, base.branch);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.setup.ctx.report.warn(error.message);
    }
  }
}
